"""A corpus's trees over our tokens, and how many brackets two trees share."""

import itertools
from collections.abc import Sequence


def gap_depths(transitions: Sequence[int]) -> list[int]:
    """Returns, for each gap between words, the depth of the node that splits there."""
    depths = [0] * (len(transitions) // 2)
    for first, last in _spans(transitions):
        for gap in range(first, last):
            depths[gap] += 1
    return [depth - 1 for depth in depths]


def align(
    leaves: Sequence[str], transitions: Sequence[int], tokens: Sequence[str]
) -> list[int] | None:
    """Moves a tree to other tokens of the same letters; None if the letters differ.

    A leaf that we split branches to the right. A bracket inside one of our tokens is lost.

    Returns:
        A rank for each gap between `tokens`: a span splits at its lowest.
    """
    if "".join(leaves) != "".join(tokens):
        return None
    theirs = dict(
        zip(itertools.accumulate(map(len, leaves)), gap_depths(transitions), strict=False)
    )
    offsets = list(itertools.accumulate(map(len, tokens)))[:-1]
    order = sorted(offsets, key=lambda offset: (theirs.get(offset, len(leaves)), offset))
    ranks = {offset: rank for rank, offset in enumerate(order)}
    return [ranks[offset] for offset in offsets]


def brackets(transitions: Sequence[int]) -> set[tuple[int, int]]:
    """Returns the first and last word of each span of several words but the whole sentence."""
    return {(first, last) for first, last in _spans(transitions)[:-1]}


def _spans(transitions: Sequence[int]) -> list[tuple[int, int]]:
    """Returns each inner node's first and last word, in post-order."""
    starts: list[int] = []
    spans, words = [], 0
    for transition in transitions:
        if transition:
            starts.pop()
            spans.append((starts[-1], words - 1))
        else:
            starts.append(words)
            words += 1
    return spans
