"""The nearest-neighbour baseline of McGovern and Jensen (section 4), for bags of one or more instances."""

import numpy as np

from relmine.bags.bagset import BagSet, Ints, take_ranges
from relmine.degree.distance import Distances
from relmine.progress import Progress


class Neighbours:
    """Scores bags by the labels of the training instances near theirs. An instance has its bag's label.

    Of instances that are equally near, those of bags that come earlier in `train` are taken.
    """

    def __init__(self, bags: BagSet, train: Ints, k: int, progress: Progress | None = None) -> None:
        self._bags, self._k = bags, k
        self._candidates = take_ranges(bags.bag_graphs, train)[0]
        self._graph_bags = bags.graph_bags
        self.distances = Distances(bags, np.isin(self._graph_bags, train), progress)

    def score(self, bag: int) -> float:
        """A training bag is not its own neighbour. Any thread may call this."""
        candidates = self._candidates[self._graph_bags[self._candidates] != bag]
        graphs = range(*self._bags.bag_graphs[bag : bag + 2])
        near = [self.distances.nearest(graph, candidates, self._k)[0] for graph in graphs]
        return most_extreme_ratio([self._graph_bags[each] for each in near], self._bags.labels)


def most_extreme_ratio(neighbour_bags: list[Ints], labels: Ints) -> float:
    """The paper's rule. Each instance has a ratio of positives among its neighbours, given by their bags.

    A ratio speaks for a class as strongly as that class's share of the neighbours, times the number of
    different bags that they come from. The strongest ratio is the score. In a tie the higher one is, since
    one positive instance makes a bag positive.
    """

    def strength(bags: Ints) -> tuple[float, float]:
        sides = bags[labels[bags] == 1], bags[labels[bags] == 0]
        return max(len(side) * len(set(side.tolist())) for side in sides), len(sides[0]) / len(bags)

    return max(map(strength, neighbour_bags))[1]
