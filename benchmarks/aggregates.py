"""Building aggregates beside Featuretools, on the same tables, with a check that the values are the same.

The tables are those of the `oscars` bags: the films, and one table for each path.
Featuretools is given them already joined and loaded, and only its calculation is timed. relmine starts from
the bags, so its time includes following the paths.
"""

import warnings
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.common import Target, print_targets, timed
from benchmarks.extract import loaded
from relmine.bags.bagset import BagSet
from relmine.contract.source import Source
from relmine.features.aggregates import Aggregate, Aggregator
from relmine.features.paths import Filter, Walker
from relmine.features.survey import survey
from relmine.pipeline.source import load_bags
from relmine.structures import Condition

OF_NUMBERS = ("sum", "min", "max", "mean")


def both_ways(bags: BagSet) -> tuple[Any, list[tuple[Any, list[Aggregate]]]]:
    """An entity set, and each Featuretools feature with the aggregates that say the same."""
    import featuretools as ft
    import pandas as pd
    from featuretools import primitives

    walker, tables = Walker(bags), ft.EntitySet("bags")
    tables.add_dataframe(pd.DataFrame({"bag": np.arange(len(bags))}), "bags", index="bag")
    pairs = []
    for number, found in enumerate(one for one in survey(walker) if one.path.steps):
        path, rows, name = found.path, walker.rows(found.path), f"path{number}"
        frame = pd.DataFrame({"row": np.arange(len(rows.bags)), "bag": rows.bags.astype(np.int64)})
        types, categories = {}, {}
        for attribute in found.numeric:
            frame[attribute.name], types[attribute.name] = walker.numbers(rows, attribute), "Double"
        for attribute in found.common_values:
            positions, codes, categories[attribute] = walker.texts(rows, attribute)
            frame[attribute.name] = pd.Series(np.array(categories[attribute])[codes], positions)
            types[attribute.name] = "Categorical"
        tables.add_dataframe(frame, name, index="row", logical_types=types)
        tables.add_relationship("bags", "bag", name, "bag")

        def theirs(function: str, column: str, where: Any = None, name: str = name) -> Any:
            primitive = getattr(primitives, function.title())
            return ft.Feature(
                tables[name].ww[column], parent_dataframe_name="bags", primitive=primitive, where=where
            )

        conditions: list[tuple[tuple[Filter, ...], Any]] = [((), None)]
        for attribute, values in found.common_values.items():
            modes = [Aggregate("mode", path, (), attribute, value) for value in categories[attribute]]
            pairs.append((theirs("mode", attribute.name), modes))
            column = ft.Feature(tables[name].ww[attribute.name])
            conditions += [
                ((Filter(Condition(attribute.name, "=", value), attribute.on_edge),), column == value)
                for value in values
            ]
        for ours, where in conditions:
            pairs.append((theirs("count", "row", where), [Aggregate("count", path, ours)]))
            pairs += [
                (theirs(function, attribute.name, where), [Aggregate(function, path, ours, attribute)])
                for attribute in found.numeric
                for function in OF_NUMBERS
            ]
    return tables, pairs


def race(title: str, bags: BagSet, tables: Any, pairs: list[tuple[Any, list[Aggregate]]]) -> Target:
    import featuretools as ft

    features, aggregates = [one for one, _ in pairs], [one for _, some in pairs for one in some]
    ours, seconds = timed(lambda: Aggregator(aggregates).compute(Walker(bags)), repeats=3)
    theirs, their_seconds = timed(lambda: ft.calculate_feature_matrix(features, tables), repeats=2)
    columns = iter(ours.T)
    for feature, some in pairs:
        expected = theirs[feature.get_name()]
        for one in some:
            values = expected.astype(object) == one.value if one.function == "mode" else expected
            np.testing.assert_allclose(
                next(columns), values.to_numpy(float, na_value=np.nan), err_msg=str(one)
            )
    note = f"{len(pairs):,} aggregates of {len(bags):,} bags: {seconds:.3f} s against {their_seconds:.2f} s"
    return Target(title, their_seconds / seconds, ">=", 10, "times", note)


def compare(bags: BagSet) -> None:
    with warnings.catch_warnings(action="ignore"):
        tables, pairs = both_ways(bags)
        # Featuretools finds a mode group by group in Python, and the others in pandas' compiled code.
        compiled = [pair for pair in pairs if pair[1][0].function != "mode"]
        plain = [pair for pair in compiled if not pair[1][0].where]
        print_targets(
            race(title, bags, tables, some)
            for title, some in (
                ("all the aggregates", pairs),
                ("without modes", compiled),
                ("without modes or conditions", plain),
            )
        )


def main(data: Annotated[Path, typer.Argument(help="The folder that holds movies/.")]) -> None:
    with loaded(data / "movies") as context:
        bags = load_bags(Source(task="oscars"), context)
    compare(bags)


if __name__ == "__main__":
    typer.run(main)
