"""The structures that McGovern and Jensen describe for their figures 8 and 11, scored on all the films."""

from relmine.contract.source import Source
from relmine.judge.statistics import table_of
from relmine.pipeline.context import Context
from relmine.pipeline.source import load_bags
from relmine.search.chi2 import chi2
from relmine.search.matching import Matcher
from relmine.structures import Condition, Part, PartEdge, PartNode

FILM, AWARD = PartNode("Movie"), PartNode("Award")
BEST_PICTURE = Condition("category", "=", "BEST PICTURE")


def branch(nodes: list[PartNode], edges: list[PartEdge], at_least: int = 1) -> Part:
    counted = 1 if at_least > 1 else None
    return Part((FILM, *nodes), tuple(edges), directed=True, rooted=True, counted=counted, at_least=at_least)


def related_films(count: int) -> Part:
    return branch([FILM], [PartEdge(0, 1, "RELATED_TO")], count)


def related_to_a_film_with(award: PartNode) -> Part:
    return branch([FILM, award], [PartEdge(0, 1, "RELATED_TO"), PartEdge(1, 2, "NOMINATED")])


def actors(count: int) -> Part:
    return branch([PartNode("Person")], [PartEdge(1, 0, "ACTED_IN")], count)


def anywhere(node: PartNode) -> Part:
    return Part((node,), directed=True)


DRAMA = branch([PartNode("Genre", (Condition("name", "=", "Drama"),))], [PartEdge(0, 1, "HAS_GENRE")])

DESCRIBED = {
    "opening-weekend": {
        "Related to at least 2 films": (related_films(2),),
        "Related to at least 3 films": (related_films(3),),
        "Related to a film that won Best Picture": (
            related_to_a_film_with(PartNode("Award", (BEST_PICTURE, Condition("won", "=", "true")))),
        ),
        "A Best Picture nomination anywhere in the bag": (anywhere(PartNode("Award", (BEST_PICTURE,))),),
    },
    "oscars": {
        "At least 20 actors": (actors(20),),
        "A drama with at least 20 actors": (DRAMA, actors(20)),
        "At least 10 actors": (actors(10),),
        "A drama with at least 10 actors": (DRAMA, actors(10)),
        "A drama": (DRAMA,),
        "An earlier nomination anywhere in the bag": (anywhere(AWARD),),
        "Related to a film that was nominated": (related_to_a_film_with(AWARD),),
    },
}


def print_described(context: Context) -> None:
    for task, structures in DESCRIBED.items():
        bags = load_bags(Source(task=task), context)
        positives, negatives = (int((bags.labels == label).sum()) for label in (1, 0))
        print(f"\n{task}: {positives:,} positive and {negatives:,} negative films\n")
        print(
            "| Structure | Positives | Negatives | Chi-squared | Balanced accuracy |\n" + "| --- " * 5 + "|"
        )
        for name, covered in zip(structures, Matcher(bags).covers(list(structures.values())), strict=True):
            table = table_of(covered, bags.labels)
            tp, fp = table.tp, table.fp
            accuracy = (tp / positives + table.tn / negatives) / 2
            print(
                f"| {name} | {tp:,} ({tp / positives:.1%}) | {fp:,} ({fp / negatives:.1%}) "
                f"| {chi2(tp, fp, positives, negatives):.1f} | {accuracy:.1%} |"
            )
