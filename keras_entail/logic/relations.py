"""The seven relations between two sets (MacCartney and Manning 2009), and how they chain."""

import itertools
import types
from collections.abc import Mapping, Set
from typing import NamedTuple

RELATIONS = ("=", "<", ">", "^", "|", "v", "#")
CONVERSE = {relation: {"<": ">", ">": "<"}.get(relation, relation) for relation in RELATIONS}


class Problem(NamedTuple):
    """A generated row, in the form that `trainers.train` takes."""

    premise: str
    hypothesis: str
    label: str


def relation_of_regions(both: bool, only_x: bool, only_y: bool, neither: bool) -> str:
    """Names the relation of x to y, given which of their four regions are inhabited."""
    if not (only_x and only_y):
        return ">" if only_x else "<" if only_y else "="
    if not both:
        return "|" if neither else "^"
    return "#" if neither else "v"


def set_relation(x: Set[object], y: Set[object], universe: Set[object]) -> str:
    """Returns the relation of `x` to `y`, both non-empty proper subsets of `universe`.

    >>> set_relation({1}, {1, 2}, {1, 2, 3}), set_relation({1}, {2, 3}, {1, 2, 3})
    ('<', '^')
    """
    if not (x and y and x < universe and y < universe):
        raise ValueError("the relations are defined for non-empty proper subsets of the universe")
    return relation_of_regions(bool(x & y), bool(x - y), bool(y - x), bool(universe - x - y))


def _join_table() -> Mapping[tuple[str, str], str]:
    """Tries every way in which the eight regions of three sets can be inhabited."""
    regions = list(itertools.product((False, True), repeat=3))
    possible: dict[tuple[str, str], set[str]] = {}
    for inhabited in itertools.product((False, True), repeat=8):
        universe = set(itertools.compress(regions, inhabited))
        x, y, z = sets = [{region for region in universe if region[i]} for i in range(3)]
        if all(0 < len(members) < len(universe) for members in sets):
            chain = set_relation(x, y, universe), set_relation(y, z, universe)
            possible.setdefault(chain, set()).add(set_relation(x, z, universe))
    return types.MappingProxyType({k: v.pop() for k, v in possible.items() if len(v) == 1})


# From `x R y` and `y S z` follows `x JOIN[R, S] z`. Chains that settle nothing are absent.
JOIN = _join_table()
