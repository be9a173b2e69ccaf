"""A page of the bags that a structure covers, with the objects that match it."""

from markupsafe import Markup

from relmine.bags.parts import structure_from_json
from relmine.bags.schema import Schema
from relmine.contract.mine import Match, MatchedNode, MatchPage, MineResult
from relmine.report import english, nouns
from relmine.report.html import render
from relmine.report.svg import structure_svg
from relmine.structures import Structure

MOST_NAMES = 20


def render_matches(result: MineResult, rank: int, page: MatchPage, limit: int) -> str:
    """The page belongs at `structures/{rank}/matches.html` under its job, and links to the next `limit`."""
    finding, schema = result.structures[rank - 1], result.bag_schema
    structure = structure_from_json(finding.parts)
    return render(
        "matches.html",
        finding=finding,
        classes=schema.classes,
        picture=Markup(structure_svg(structure, schema)),
        page=page,
        limit=limit,
        rows=[(match, _named(structure, match, schema)) for match in page.items],
        most=MOST_NAMES,
    )


def _named(structure: Structure, match: Match, schema: Schema) -> list[tuple[str, list[str]]]:
    """For each node but the root, what the sentence calls it and the objects in its place."""
    places = []
    for part, matched in zip(structure, match.parts, strict=True):
        for node, objects in list(enumerate(matched))[part.rooted :]:
            noun = nouns.role_noun(part, node, schema)
            noun = noun if len(objects) == 1 else english.plural(noun, schema.wording.plurals)
            if (place := (noun, list(map(_name, objects)))) not in places:
                places.append(place)
    return places


def _name(node: MatchedNode) -> str:
    return node.name or node.id or f"#{node.position}"
