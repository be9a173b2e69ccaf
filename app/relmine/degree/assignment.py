"""The heaviest assignment of rows to columns, by the Hungarian method, for use inside kernels."""

from typing import NamedTuple

import numpy as np

from relmine.bags.bagset import Ints
from relmine.kernels import hot_subkernel

NOWHERE = -1
_FAR = 1 << 60


class Assignment(NamedTuple):
    """A problem, its solution, and room to find it."""

    gains: Ints  # [row, column], 0 where the two cannot be paired
    columns: Ints  # the column of each row, or NOWHERE
    rows: Ints  # the row of each column, or NOWHERE
    # A row's price and a column's add up to at least their gain, and all prices add up to the optimum.
    row_prices: Ints
    column_prices: Ints
    distances: Ints
    reached_from: Ints
    settled: Ints


def make_assignment(rows: int, columns: int) -> Assignment:
    sizes = rows, columns, rows, columns, columns, columns, columns
    return Assignment(np.empty((rows, columns), np.int64), *(np.empty(size, np.int64) for size in sizes))


@hot_subkernel
def assign(problem: Assignment, height: int, width: int) -> int:
    """The greatest total gain in the top left corner of `gains`. Any row may stay unassigned."""
    gains, columns, rows, row_prices, column_prices, distances, reached_from, settled = problem
    for column in range(width):
        rows[column] = NOWHERE
        column_prices[column] = 0
    for start in range(height):
        columns[start] = NOWHERE
        price = 0
        for column in range(width):
            price = max(price, gains[start, column] - column_prices[column])
        row_prices[start] = price
        if price == 0:
            continue

        # Dijkstra's search for the cheapest chain of moves that ends at a free column, or drops a row.
        for column in range(width):
            distances[column] = _FAR
            settled[column] = 0
        row, distance, dropped, drop_distance = start, 0, start, price
        while True:
            nearest, least = NOWHERE, _FAR
            base = distance + row_prices[row]
            for column in range(width):
                if not settled[column]:
                    through = base + column_prices[column] - gains[row, column]
                    if through < distances[column]:
                        distances[column] = through
                        reached_from[column] = row
                    # Ties are common, and a free column ends the search.
                    rank = 2 * distances[column] + (rows[column] != NOWHERE)
                    if rank < least:
                        nearest, least = column, rank
            if least >= 2 * drop_distance:
                nearest, distance = columns[dropped], drop_distance
                columns[dropped] = NOWHERE
                break
            distance, row = distances[nearest], rows[nearest]
            if row == NOWHERE:
                break
            settled[nearest] = 1
            if distance + row_prices[row] < drop_distance:
                dropped, drop_distance = row, distance + row_prices[row]

        if distance:
            row_prices[start] -= distance
            for column in range(width):
                if settled[column]:
                    column_prices[column] += distance - distances[column]
                    row_prices[rows[column]] -= distance - distances[column]
        while nearest != NOWHERE:
            row = reached_from[nearest]
            rows[nearest] = row
            nearest, columns[row] = columns[row], nearest

    total = 0
    for row in range(height):
        if columns[row] != NOWHERE:
            total += gains[row, columns[row]]
    return total
