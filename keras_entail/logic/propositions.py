"""Experiment 2: formulas such as `( a ( and ( not b ) ) )`, related by their truth tables."""

import collections
import functools
import random
from collections.abc import Sequence

from keras_entail.logic.relations import Problem, relation_of_regions
from keras_entail.trees.treebank import is_binary, leaves, symbols

OPERATORS = ("and", "or", "not")
VARIABLES = ("a", "b", "c", "d", "e", "f")

_VARIABLES_IN_A_PAIR = 4
_MOST_VARIABLES = 20
_NEGATION_SHARE = 0.45  # about that of the published formulas
_LARGEST_RELATION_SHARE = 0.45


def count_operators(formula: str) -> int:
    return sum(map(symbols(formula).count, OPERATORS))


def variables_of(*formulas: str) -> list[str]:
    return sorted({word for formula in formulas for word in leaves(formula)} - set(OPERATORS))


def proposition_relation(premise: str, hypothesis: str) -> str:
    """Returns the relation between the sets of assignments that satisfy two formulas.

    Raises:
        ValueError: For a malformed formula, a tautology or a contradiction.

    >>> proposition_relation("( p ( and q ) )", "( not p )")
    '|'
    """
    names = variables_of(premise, hypothesis)
    if len(names) > _MOST_VARIABLES:
        raise ValueError(f"a truth table over {len(names)} variables is too large")
    everything, columns = _truth_table(len(names))
    values = dict(zip(names, columns, strict=True))
    x, y = (_evaluate(formula, values, everything) for formula in (premise, hypothesis))
    if {x, y} & {0, everything}:
        raise ValueError("the relations are not defined for tautologies and contradictions")
    return _relation(x, y, everything)


def generate_propositions(
    operators: int, count: int, *, variables: Sequence[str] = VARIABLES, seed: int = 0
) -> list[Problem]:
    """Draws `count` different pairs whose longer formula has exactly `operators` operators.

    A pair has at most four of the `variables`, and no tautology, contradiction or
    double negation. No relation gets over 45% of `count`. Where that many pairs
    cannot be found, as with one operator or none, fewer are returned.
    """
    if operators < 0 or not variables or set(variables) & {*OPERATORS, "(", ")"}:
        raise ValueError(f"cannot make formulas of {operators} operators over {variables}")
    rng = random.Random(f"{seed} {operators}")
    everything, columns = _truth_table(_VARIABLES_IN_A_PAIR)

    def draw(size: int, names: list[str], may_negate: bool = True) -> tuple[str, int]:
        if size == 0:
            chosen = rng.randrange(len(names))
            return names[chosen], columns[chosen]
        if may_negate and rng.random() < _NEGATION_SHARE:
            text, value = draw(size - 1, names, may_negate=False)
            return f"( not {text} )", everything & ~value
        first = rng.randrange(size)
        (left, x), (right, y) = draw(first, names), draw(size - 1 - first, names)
        word, value = rng.choice([("and", x & y), ("or", x | y)])
        return f"( {left} ( {word} {right} ) )", value

    found: dict[Problem, None] = {}
    counts: collections.Counter[str] = collections.Counter()
    misses = 0
    while len(found) < count and misses < 2000:
        misses += 1
        names = rng.sample(list(variables), min(len(variables), _VARIABLES_IN_A_PAIR))
        sizes = rng.sample([operators, rng.randint(0, operators)], 2)
        (premise, x), (hypothesis, y) = (draw(size, names) for size in sizes)
        problem = Problem(premise, hypothesis, _relation(x, y, everything))
        is_full = counts[problem.label] >= max(int(_LARGEST_RELATION_SHARE * count), 1)
        if not ({x, y} & {0, everything} or is_full or problem in found):
            found[problem] = None
            counts[problem.label] += 1
            misses = 0
    # A relation that fills up is missing from the end, so a slice would be biased.
    return rng.sample(list(found), len(found))


@functools.cache
def _truth_table(variables: int) -> tuple[int, tuple[int, ...]]:
    """Returns the set of all assignments, and those that make each variable true, as bits."""
    everything = (1 << 2**variables) - 1
    return everything, tuple(everything // ((1 << 2**i) + 1) for i in range(variables))


def _relation(x: int, y: int, everything: int) -> str:
    return relation_of_regions(bool(x & y), bool(x & ~y), bool(y & ~x), x | y != everything)


def _evaluate(formula: str, values: dict[str, int], everything: int) -> int:
    malformed = ValueError(f"not a formula of and, or and not: {formula!r:.80}")
    if not is_binary(formula):
        raise malformed
    stack: list[int | str | tuple[str, int]] = []
    for symbol in symbols(formula):
        if symbol == ")":
            match [stack.pop(-2), stack.pop()]:
                case ["not", int(x)]:
                    stack.append(everything & ~x)
                case [str(word), int(y)]:
                    stack.append((word, y))
                case [int(x), (str(word), int(y))]:
                    stack.append(x & y if word == "and" else x | y)
                case _:
                    raise malformed
        elif symbol != "(":
            stack.append(values.get(symbol, symbol))
    if not isinstance(stack[0], int):
        raise malformed
    return stack[0]
