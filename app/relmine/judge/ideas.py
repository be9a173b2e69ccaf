"""From a pool of high scores, which is mostly one idea many times, to different ideas in their simplest form.

Both steps ask one question: given which bags other structures cover, how much does this one still say of the
label? That evidence is its G statistic, summed over the groups of bags that the others do not tell apart.
"""

import heapq
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import count

from relmine.contract.search import Direction
from relmine.errors import CancelledError
from relmine.judge.candidates import Bits, Candidate, Scorer, nearly_same
from relmine.judge.ingredients import ingredients
from relmine.judge.simpler import with_a_simpler_part, without_a_part
from relmine.progress import Progress

# Simplifying stops when less than this share of the evidence would remain: in few bags, all could be luck.
_KEPT_EVIDENCE = 0.8
# In many bags even a trifle is more than luck, so an addition must also bring this share of the evidence.
_WORTH_SAYING = 0.03
# The first idea gives up at most this share of the best score, or these points if they are more.
_FIRST_GIVES_UP = 0.12, 100.0
_HANDFUL = 10


def luck(elements: int) -> float:
    """The evidence that the best of all useless additions of this size seldom reaches."""
    return 10.0 + 4.0 * elements


def choose_ideas(
    pool: Sequence[Candidate], scorer: Scorer, direction: Direction, top: int, progress: Progress
) -> list[Candidate]:
    """Go down the pool by score. A structure that can be simpler goes back in line, in that form.

    Once the progress is cancelled, structures stay as they are.
    """
    ideas = _Ideas(scorer)
    line: list[tuple[float, int, int, Candidate]] = []
    seen: set[Candidate] = set()
    turns = count()

    def join(candidate: Candidate) -> None:
        sought = direction != ("negative" if candidate.positive else "positive")
        if sought and candidate.chi2 and candidate not in seen:
            seen.add(candidate)
            heapq.heappush(line, (-candidate.chi2, candidate.size, next(turns), candidate))

    for candidate in pool:
        join(candidate)
    best = max((candidate.chi2 for candidate in seen if not candidate.inflated), default=0.0)
    share, points = _FIRST_GIVES_UP
    while line and len(ideas.listed) < top:
        candidate = heapq.heappop(line)[-1]
        if ideas.listed and (ideas.reword(candidate) or ideas.explain(candidate)):
            continue
        floor = 0.0 if ideas.listed or candidate.inflated else best - max(share * best, points)
        simpler = None
        with suppress(CancelledError):
            progress.check()
            simpler = ideas.simpler(candidate, pool, floor)
        if simpler:
            join(simpler)
        elif not ideas.dwarf(candidate):
            ideas.add(candidate)
    return sorted(ideas.listed, key=lambda idea: -idea.chi2)


class _Ideas:
    """A growing list of structures, none of which repeats another."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self.listed: list[Candidate] = []
        self._covered: Bits = 0
        self._recipes: set[frozenset[Hashable]] = set()
        self._ingredients: set[Hashable] = set()
        self._most_hits = 0

    def add(self, idea: Candidate) -> None:
        self.listed.append(idea)
        self._covered |= idea.covered
        self._recipes.add(recipe := ingredients(idea.structure))
        self._ingredients |= recipe
        self._most_hits = max(self._most_hits, idea.hits.bit_count())

    def reword(self, candidate: Candidate) -> bool:
        """Whether it is one of them with other thresholds, or a mix of them, and mostly about their bags."""
        if 2 * (candidate.hits & self._covered).bit_count() <= candidate.hits.bit_count():
            return False
        recipe = ingredients(candidate.structure)
        return recipe in self._recipes or (len(recipe) > 1 and recipe <= self._ingredients)

    def explain(self, candidate: Candidate) -> bool:
        """Whether it says next to nothing of the label once one of them, or their union, is known."""
        # A weak idea has little to say in any case, so half the bar will do if that is most of what it has.
        bar = luck(candidate.size)
        needed = min(bar, max(bar, self._scorer.evidence(candidate)) / 2)
        return self._scorer.evidence(candidate, self._covered) < needed or any(
            nearly_same(candidate, idea) or self._scorer.evidence(candidate, idea.covered) < needed
            for idea in self.listed
        )

    def dwarf(self, candidate: Candidate) -> bool:
        """Whether it rests on a handful of bags, when they do not. A rare class inflates such a score."""
        return candidate.hits.bit_count() < min(_HANDFUL, self._most_hits / 3)

    def simpler(self, candidate: Candidate, pool: Sequence[Candidate], floor: float) -> Candidate | None:
        """The best simpler structure that does as well, apart from luck and from what they already say."""
        scorer = self._scorer
        whole = scorer.evidence(candidate, self._covered)
        strictness = 2 if candidate.inflated else 1

        def best(rivals: Iterable[Candidate]) -> Candidate | None:
            as_good = [
                rival
                for rival in rivals
                if rival.positive == candidate.positive
                and rival.chi2 > floor
                and scorer.evidence(rival, self._covered) >= _KEPT_EVIDENCE * whole
                and scorer.evidence(candidate, rival.covered, self._covered)
                < max(strictness * luck(candidate.size - rival.size), _WORTH_SAYING * whole)
            ]
            return max(as_good, key=lambda rival: (rival.chi2, -rival.size), default=None)

        # The cheapest rivals come first: these need no new part to be matched.
        return (
            best(scorer.score(list(without_a_part(candidate.structure))))
            or best(scorer.score(list(with_a_simpler_part(candidate.structure))))
            or best(other for other in pool if other.size < candidate.size and nearly_same(other, candidate))
        )
