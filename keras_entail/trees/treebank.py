"""Trees in plain Python, for the file readers: Penn Treebank's form and SNLI's."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, overload

_DEEPEST = 1024
# Words end only where TensorFlow splits them, and so not at a no-break space.
_SYMBOL = re.compile(r"[()]|[^()\s]+", re.ASCII)
_ATTACHED_LABEL = re.compile(r"\([^()\s]+[\s(]", re.ASCII)
_LABELLED = re.compile(r"(\(\s*)?\([^()\s]+\s")
_UNSPACED = re.compile(r"\S+", re.ASCII)


@dataclasses.dataclass(frozen=True)
class ConstituencyTree:
    """A treebank's tree. Its nodes are in post-order: a node comes after all of its children.

    Attributes:
        words: The words, from left to right.
        labels: Each node's label, or `""` if it has none.
        transitions: For each node, 0 if it is a word and else 1. For a binary tree, this is what
            `TreeComposition` takes, and the order of its `return_nodes`.
        heads: The number of each node's parent, counted from 1; 0 for the root. This is what
            `ChildSumComposition` and `TopDownComposition` take, with zeros as the inputs of the
            nodes that are not words.
    """

    words: list[str]
    labels: list[str]
    transitions: list[int]
    heads: list[int]

    @property
    def brackets(self) -> str:
        """The tree as bracket text, without labels."""
        words = iter(self.words)
        below: list[list[str]] = [[] for _ in range(len(self.heads) + 1)]
        for number, (joins, head) in enumerate(zip(self.transitions, self.heads, strict=True), 1):
            below[head].append(f"( {' '.join(below[number])} )" if joins else next(words))
            below[number].clear()
        return below[0][0]


class _Node(NamedTuple):
    label: str
    children: Sequence["_Node"] = ()
    word: str = ""


def looks_labelled(text: str) -> bool:
    """Whether `text` starts like `(S (NP ...`, and not like `( ( a dog ) ...`."""
    return _LABELLED.match(text) is not None


@overload
def from_treebank(text: str, labels: Literal[False] = False, binary: bool = True) -> str: ...
@overload
def from_treebank(
    text: str, labels: Literal[True], binary: bool = True
) -> tuple[str, list[str]]: ...


def from_treebank(
    text: str, labels: bool = False, binary: bool = True
) -> str | tuple[str, list[str]]:
    """Turns a Penn Treebank tree into bracket text, by the rules of `parse_treebank`.

    Args:
        text: One tree.
        labels: Whether to return the nodes' labels too, in the order of `return_nodes`.
        binary: Whether a node with three or more children branches to the right.

    Raises:
        ValueError: If `text` is not one tree.

    >>> text = "(S (NP (DT A) (JJ big) (NN dog)) (VBZ runs))"
    >>> from_treebank(text)
    '( ( A ( big dog ) ) runs )'
    >>> from_treebank(text, labels=True, binary=False)
    ('( ( A big dog ) runs )', ['DT', 'JJ', 'NN', 'NP', 'VBZ', 'S'])
    """
    tree = parse_treebank(text, binary)
    return (tree.brackets, tree.labels) if labels else tree.brackets


def parse_treebank(text: str, binary: bool = True) -> ConstituencyTree:
    """Reads a Penn Treebank tree into the lists that the tree layers take.

    Empty elements (`-NONE-`) are dropped. A chain of nodes with one child each becomes one node,
    with the outermost of their labels.

    Args:
        text: One tree. Any of its nodes may be without a label.
        binary: Whether a node with three or more children branches to the right. The nodes that
            this adds have no label.

    Raises:
        ValueError: If `text` is not one tree.

    >>> parse_treebank("(4 (2 very) (3 good))")
    ConstituencyTree(words=['very', 'good'], labels=['2', '3', '4'], transitions=[0, 0, 1], \
heads=[3, 3, 0])
    """
    # Backwards, post-order is a node and then its children from the right.
    nodes: list[tuple[_Node, int]] = []
    waiting = [(_read(text, binary), 0)]
    while waiting:
        nodes.append(waiting.pop())
        waiting += [(child, len(nodes)) for child in nodes[-1][0].children]
    nodes.reverse()
    return ConstituencyTree(
        [node.word for node, _ in nodes if node.word],
        [node.label for node, _ in nodes],
        [int(not node.word) for node, _ in nodes],
        [parent and len(nodes) + 1 - parent for _, parent in nodes],
    )


def _read(text: str, binary: bool) -> _Node:
    # A label touches its bracket, unless the whole tree is written `( NP ( DT a ) ...`.
    spaced = not _ATTACHED_LABEL.search(text) and _has_spaced_labels(text)
    labels: list[str] = []
    children: list[list[_Node]] = [[]]
    previous = ""
    for match in _SYMBOL.finditer(text):
        symbol = match[0]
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
                children[-1].append(_joined(label, subtrees, binary))
        elif previous == "(" and (spaced or _ATTACHED_LABEL.match(text, match.start() - 1)):
            labels[-1] = symbol
        else:
            children[-1].append(_Node("", word=symbol))
        previous = symbol
    if labels:
        raise ValueError("a bracket is never closed")
    if len(children[0]) != 1:
        raise ValueError(f"expected one tree, and found {len(children[0])}")
    return children[0][0]


def _has_spaced_labels(text: str) -> bool:
    """Whether a label follows every inner bracket, and each word is alone under its label."""
    found = _SYMBOL.findall(text)
    shape = "".join(symbol if symbol in ("(", ")") else "w" for symbol in found)
    return bool(re.fullmatch(r"\(?(\(w(w\)|(?=\())|\))+", shape)) and not is_binary(" ".join(found))


def _joined(label: str, subtrees: list[_Node], binary: bool) -> _Node:
    if len(subtrees) == 1:
        return subtrees[0]._replace(label=label or subtrees[0].label)
    while binary and len(subtrees) > 2:
        subtrees[-2:] = [_Node("", subtrees[-2:])]
    return _Node(label, subtrees)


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
