"""Trees in plain Python, for the file readers: Penn Treebank's form and SNLI's."""

import re
from collections.abc import Sequence

_DEEPEST = 1024
_SYMBOL = re.compile(r"[()]|[^()\s]+")
_LABELLED = re.compile(r"(\(\s*)?\([^()\s]+\s")
_UNSPACED = re.compile(r"[^ \t\n\r\v\f]+")  # TensorFlow splits at these alone


def looks_labelled(text: str) -> bool:
    """Whether `text` starts like `(S (NP ...`, and not like `( ( a dog ) ...`."""
    return _LABELLED.match(text) is not None


def from_treebank(text: str) -> str:
    """Turns a Penn Treebank tree into a binary bracketing.

    Labels and empty elements (`-NONE-`) are dropped, a node with one child
    becomes that child, and a node with three or more branches to the right.

    Raises:
        ValueError: If `text` is not one tree.

    >>> from_treebank("(ROOT (S (NP (DT A) (JJ big) (NN dog)) (VP (VBZ runs))))")
    '( ( A ( big dog ) ) runs )'
    """
    labels: list[str] = []
    children: list[list[str]] = [[]]
    previous = ""
    for symbol in _SYMBOL.findall(text):
        if symbol == "(":
            if len(labels) == _DEEPEST:
                raise ValueError(f"its brackets are nested over {_DEEPEST} deep")
            labels.append("")
            children.append([])
        elif not labels:
            raise ValueError(f"{symbol!r:.40} stands outside the tree's brackets")
        elif symbol == ")":
            label, subtrees = labels.pop(), children.pop()
            if subtrees and label != "-NONE-":
                children[-1].append(right_branching(subtrees))
        elif previous == "(":
            labels[-1] = symbol
        else:
            children[-1].append(symbol)
        previous = symbol
    if labels:
        raise ValueError("a bracket is never closed")
    if len(children[0]) != 1:
        raise ValueError(f"expected one tree, and found {len(children[0])}")
    return children[0][0]


def right_branching(subtrees: Sequence[str]) -> str:
    *first, last = subtrees
    return "".join(f"( {subtree} " for subtree in first) + last + " )" * len(first)


def symbols(tree: str) -> list[str]:
    """Splits a binary bracketing into brackets and words."""
    return tree.split() if tree.isprintable() else _UNSPACED.findall(tree)


def leaves(tree: str) -> list[str]:
    return [symbol for symbol in symbols(tree) if symbol not in ("(", ")")]


def is_binary(tree: str) -> bool:
    """What `is_tree` says of one string, without TensorFlow."""
    children = [0]
    for symbol in symbols(tree):
        if symbol == "(":
            children.append(0)
            continue
        if symbol == ")" and (children.pop() != 2 or not children):
            return False
        children[-1] += 1
    return children == [1]
