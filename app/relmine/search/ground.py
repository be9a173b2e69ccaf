"""All that a search knows before it looks at a label."""

import numpy as np

from relmine.bags.bagset import BagSet
from relmine.contract.search import SearchOptions
from relmine.search.bits import Array
from relmine.search.index import build_index, largest_graph
from relmine.search.legs import make_rules
from relmine.search.matcher import Graphs, Workspace, new_workspace
from relmine.search.patterns import NOBODY, blank_patterns, decode_part
from relmine.search.plan import make_plans
from relmine.search.space import resolve_space
from relmine.search.twins import find_twins
from relmine.search.vocabulary import choose_tests, flag_elements
from relmine.structures import Part


class Ground:
    def __init__(self, bags: BagSet, options: SearchOptions) -> None:
        self.bags = bags
        self.space = resolve_space(bags, options)
        self.memory_limit = options.memory_limit << 20
        self._tests = [] if options.plain else choose_tests(bags, self.space)
        self._flags = flag_elements(bags, self._tests)
        index, self.kinds = build_index(bags)
        self.graphs = Graphs(index, self._flags.planes, find_twins(index, self._flags))
        self.rules = make_rules(self.space, self.kinds, self._tests)
        self._largest_graph = largest_graph(index)
        self._tests_per_element = self.space.max_conditions + any(test.free for test in self._tests)

    def blank_patterns(self, count: int) -> Array:
        return blank_patterns(count, self.space.max_edges, self._tests_per_element)

    def plans(self, patterns: Array, marks: Array | None = None) -> Array:
        marks = np.full((len(patterns), 2), NOBODY, np.int32) if marks is None else marks
        return make_plans(patterns, marks, self.kinds, self._flags, rooted=self.space.rooted)

    def workspace(self, stop: Array) -> Workspace:
        return new_workspace(self._largest_graph, stop)

    def part(self, pattern: Array, count: Array) -> Part:
        return decode_part(pattern, count.tolist(), self.bags, self._tests, rooted=self.space.rooted)
