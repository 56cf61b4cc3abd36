"""Experiment 1: relations between terms that denote sets in a random world."""

import itertools
import random
from collections.abc import Iterable, Sequence

from keras_entail.logic.relations import CONVERSE, JOIN, Problem, set_relation


def generate_relations(
    terms: int = 80, entities: int = 7, seed: int = 0
) -> tuple[list[Problem], list[Problem]]:
    """Draws a world, and returns half of its ordered pairs and those of the rest that follow.

    Each term is a random non-empty proper subset of the entities.
    """
    if terms < 2 or entities < 2:
        raise ValueError(f"a world needs two terms and two entities, not {terms} and {entities}")
    rng, universe = random.Random(seed), set(range(entities))
    masks = [rng.randrange(1, 2**entities - 1) for _ in range(terms)]
    sets = [{entity for entity in universe if mask >> entity & 1} for mask in masks]
    problems = [
        Problem(str(x), str(y), set_relation(sets[x], sets[y], universe))
        for x, y in itertools.product(range(terms), repeat=2)
    ]
    rng.shuffle(problems)
    train, rest = problems[: len(problems) // 2], problems[len(problems) // 2 :]
    derived = derive_relations(train, [problem[:2] for problem in rest])
    return train, list(itertools.compress(rest, derived))


def derive_relations(
    known: Iterable[Sequence[str]], questions: Iterable[Sequence[str]]
) -> list[str | None]:
    """Answers each `(x, y)` from the known `(x, y, relation)`s, or gives None.

    An answer may use that a term equals itself, reversal, and one join through a third term.

    >>> derive_relations([("a", "b", "<"), ("c", "b", "|")], [("a", "c"), ("a", "d")])
    ['|', None]
    """
    facts: dict[str, dict[str, str]] = {}
    for x, y, relation in known:
        facts.setdefault(x, {x: "="})[y] = relation
        facts.setdefault(y, {y: "="})[x] = CONVERSE[relation]

    def answer(x: str, z: str) -> str | None:
        chains = ((first, facts[y].get(z, "")) for y, first in facts.get(x, {}).items())
        return next((JOIN[chain] for chain in chains if chain in JOIN), None)

    return [answer(x, z) for x, z in questions]
