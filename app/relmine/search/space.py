"""The space of structures that a request means, once its defaults are filled in."""

import numpy as np

from relmine.bags.bagset import BagSet
from relmine.contract.search import SearchOptions, Space
from relmine.errors import InputError

# Edges, conditions and parts.
_ROOTED = (2, 1, 3)
_UNROOTED = (3, 1, 2)
_PLAIN = (6, 0, 1)
# Unrooted graphs without attributes, where no node has more edges than this, can afford one edge more.
_LOW_DEGREE = 100


def resolve_space(bags: BagSet, options: SearchOptions) -> Space:
    if options.plain and (options.max_conditions or (options.max_parts or 1) > 1):
        raise InputError("A plain search has one part and no conditions: drop plain, or those limits.")
    rooted = bags.roots is not None and not options.plain
    edges, conditions, parts = _PLAIN if options.plain else _ROOTED if rooted else _UNROOTED
    if not (options.plain or rooted or bags.node_columns or bags.edge_columns):
        edges += int(np.bincount(np.append(bags.sources, bags.targets)).max(initial=0) <= _LOW_DEGREE)
    return Space(
        max_edges=edges if options.max_edges is None else options.max_edges,
        max_conditions=conditions if options.max_conditions is None else options.max_conditions,
        max_parts=options.max_parts or parts,
        cut_points=options.cut_points,
        counts=options.counts and not options.plain,
        direction=options.direction or ("both" if options.plain else "positive"),
        rooted=rooted,
    )
