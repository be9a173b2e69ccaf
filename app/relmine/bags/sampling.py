"""Seeded choices of bags that depend on their ids, and not on their order."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from relmine.bags.bagset import Ints, Mask
from relmine.errors import InputError


def shuffled(ids: Sequence[str | int], seed: int, purpose: str = "") -> Ints:
    """The positions of the bags in a random order. Orders for different purposes are independent."""
    prefix = f"{purpose}/{seed}/"
    keys = b"".join(blake2b(f"{prefix}{name}".encode(), digest_size=8).digest() for name in ids)
    return np.argsort(np.frombuffer(keys, "<u8"), kind="stable")


def balanced(labels: Ints, ids: Sequence[str | int], n: int, seed: int) -> Ints:
    """The positions, ascending, of `n` bags of each class."""
    order = shuffled(ids, seed, "balance")
    positives, negatives = (order[labels[order] == label] for label in (1, 0))
    if n > min(len(positives), len(negatives)):
        raise InputError(
            f"`balance` asks for {n} bags of each class, but there are {len(positives)} positive and "
            f"{len(negatives)} negative bags."
        )
    return np.sort(np.concatenate([positives[:n], negatives[:n]]))


def thinned(labels: Ints, ids: Sequence[str | int], most: int) -> Ints:
    """The positions, ascending, of at most `most` bags of each class."""
    order = shuffled(ids, 0, "thinning")
    return np.sort(np.concatenate([order[labels[order] == label][:most] for label in (0, 1)]))


def stratified_folds(labels: Ints, ids: Sequence[str | int], folds: int, seed: int) -> Ints:
    """The fold of each bag. Each class is dealt out in turn, so the folds' sizes differ by one at most."""
    order = shuffled(ids, seed, "folds")
    order = order[np.argsort(labels[order], kind="stable")]
    fold = np.empty(len(labels), np.int32)
    fold[order] = np.arange(len(labels)) % folds
    return fold


def stratified_share(labels: Ints, ids: Sequence[str | int], share: float, seed: int) -> Mask:
    """That share of each class: at least one bag of it, but never all of them."""
    order = shuffled(ids, seed, "holdout")
    chosen = np.zeros(len(labels), bool)
    for label in 0, 1:
        members = order[labels[order] == label]
        chosen[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
    return chosen


def latest_share(as_of: NDArray[np.datetime64], share: float) -> Mask | None:
    """The latest bags, as near to that share as can be without parting bags of the same time.

    None when the times are too coarse to give between half and twice the share.
    """
    times, counts = np.unique(as_of, return_counts=True)
    later = np.cumsum(counts[::-1])[::-1] / len(as_of)
    if len(times) < 2:
        return None
    first = 1 + int(np.abs(later[1:] - share).argmin())
    return as_of >= times[first] if share / 2 <= later[first] <= share * 2 else None
