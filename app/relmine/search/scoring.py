"""Finding the covers of candidates, with no more matching than the bar makes necessary."""

from typing import NamedTuple

import numpy as np

from relmine.kernels import hot_subkernel, kernel
from relmine.search.bits import Array, int64, pointer
from relmine.search.covers import Layout, count_bags, reaches
from relmine.search.legs import Links
from relmine.search.matcher import Graphs, Workspace, match_words

# What became of a candidate.
DEAD, NARROWED, EXACT = range(3)
_LOOKS = 24


class Bars(NamedTuple):
    to_enter: float  # the score that enters the pool
    to_live: float  # the bound below which a candidate is of no more use
    # Counts and conjunctions need the exact cover of every candidate that lives.
    exact: bool


@kernel
def find_covers(
    graphs: Graphs,
    plans: Array,
    candidates: Array,
    links: Links,
    parent_covers: Array,
    layout: Layout,
    bars: Bars,
    workspace: Workspace,
    found: tuple[Array, Array],
) -> None:
    """Start from the graphs that all its parents cover, and strike out those that it fails to match."""
    covers, states = found
    counts = np.empty(len(layout.slots), np.int32)
    for number in range(len(candidates)):
        cover = covers[number]
        for word in range(len(cover)):
            pointer(cover)[word] = pointer(layout.everything)[word]
        for link in range(links.starts[candidates[number]], links.starts[candidates[number] + 1]):
            inherited = pointer(parent_covers[links.parents[link]])
            for word in range(len(cover)):
                pointer(cover)[word] &= inherited[word]
        states[number] = _narrow(graphs, plans[number], cover, layout, bars, counts, workspace)


@hot_subkernel
def _narrow(
    graphs: Graphs, plan: Array, cover: Array, layout: Layout, bars: Bars, counts: Array, workspace: Workspace
) -> int:
    """Match a slice of one class at a time, until the rest cannot change what becomes of the candidate.

    Each class's count lies between the bags matched so far and the bags not yet struck out. A cover that is
    left too wide is still safe to prune children with.
    """
    split, end = layout.split, len(cover)
    positive_at, negative_at = int64(0), int64(split)
    while not workspace.stop[0]:
        most_tp, most_fp = (
            count_bags(layout, cover, cover, 0, split),
            count_bags(layout, cover, cover, split, end),
        )
        least_tp = count_bags(layout, cover, cover, 0, positive_at)
        least_fp = count_bags(layout, cover, cover, split, negative_at)
        lives_by_positives = reaches(layout, True, most_tp, 0, bars.to_live)
        lives_by_negatives = reaches(layout, False, most_fp, 0, bars.to_live)
        may_win_by_positives = reaches(layout, True, most_tp, least_fp, bars.to_enter)
        may_win = may_win_by_positives or reaches(layout, False, most_fp, least_tp, bars.to_enter)
        lives = lives_by_positives or lives_by_negatives
        if not (lives or may_win):
            return DEAD
        if positive_at == split and negative_at == end:
            return EXACT
        if lives_by_positives and positive_at < split:
            positive = True
        elif lives_by_negatives and negative_at < end:
            positive = False
        elif may_win or bars.exact:
            # Most tries succeed, so matching the other class rules out a win soonest.
            positive = negative_at == end or (positive_at < split and not may_win_by_positives)
        else:
            return NARROWED
        if positive:
            words = (positive_at, min(split, positive_at + split // _LOOKS + 1))
            positive_at = words[1]
        else:
            words = (negative_at, min(end, negative_at + (end - split) // _LOOKS + 1))
            negative_at = words[1]
        match_words(graphs, plan, layout.slots, cover, words, int64(1), counts, workspace)
    return DEAD
