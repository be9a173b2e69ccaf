"""Write the tables of a made-up shop into a folder. No customer in them is real.

Two things make a customer likely to leave: two billing tickets in the first month, or a clearance product
bought in the first month on the monthly plan. Those who leave also stop buying, which only hindsight shows.
"""

import argparse
import csv
import random
from datetime import date, timedelta
from pathlib import Path

OPENED, EXPORTED = date(2022, 1, 1), date(2024, 12, 31)
CATEGORIES = ["books", "garden", "kitchen", "toys", "clearance"]
PRODUCTS = 40
HEADERS = {
    "customers": ["id", "name", "signed_up", "plan", "city", "churned_on", "churn_reason"],
    "products": ["id", "name", "category"],
    "purchases": ["id", "customer_id", "product_id", "purchased_on", "amount"],
    "tickets": ["id", "customer_id", "opened_on", "topic"],
}


def draw_tables(customers: int, seed: int) -> dict[str, list[list[object]]]:
    chance = random.Random(seed)
    tables: dict[str, list[list[object]]] = {name: [] for name in HEADERS}
    for product in range(PRODUCTS):
        tables["products"].append([f"p{product}", f"Product {product}", CATEGORIES[product % 5]])
    for number in range(customers):
        _draw_customer(chance, number, tables)
    return tables


def _draw_customer(chance: random.Random, number: int, tables: dict[str, list[list[object]]]) -> None:
    def draw_days(first: int, last: int, most: int) -> list[int]:
        return [chance.randint(first, last) for _ in range(chance.randint(0, most))]

    signed_up = OPENED + timedelta(chance.randrange((EXPORTED - OPENED).days))
    plan = chance.choice(["monthly", "yearly"])
    purchases = [(day, chance.randrange(PRODUCTS)) for day in draw_days(0, 29, 3) + draw_days(30, 400, 12)]
    topics = ["billing", "billing", "delivery", "advice"]
    tickets = [(day, chance.choice(topics)) for day in draw_days(0, 29, 3) + draw_days(30, 400, 2)]
    annoyed = sum(day < 30 and topic == "billing" for day, topic in tickets) >= 2
    hunting = any(day < 30 and CATEGORIES[product % 5] == "clearance" for day, product in purchases)
    leaves = chance.random() < (0.7 if annoyed or (hunting and plan == "monthly") else 0.06)

    last_day = (EXPORTED - signed_up).days
    churn: list[object] = ["", ""]
    if leaves and (day := chance.randint(30, 200)) <= last_day:
        last_day, churn = day, [signed_up + timedelta(day), chance.choice(["price", "service"])]
    customer, city = f"c{number}", chance.choice(["Northby", "Eastby", "Southby", "Westby"])
    tables["customers"].append([customer, f"Customer {number}", signed_up, plan, city, *churn])
    for day, product in purchases:
        if day <= last_day:
            row = [customer, f"p{product}", signed_up + timedelta(day), round(chance.uniform(5, 120), 2)]
            tables["purchases"].append([f"b{len(tables['purchases'])}", *row])
    for day, topic in tickets:
        if day <= last_day:
            tables["tickets"].append(
                [f"t{len(tables['tickets'])}", customer, signed_up + timedelta(day), topic]
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--customers", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name, rows in draw_tables(options.customers, options.seed).items():
        with (options.folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([HEADERS[name], *rows])


if __name__ == "__main__":
    main()
