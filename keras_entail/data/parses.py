"""Trees in a table's cells, in whatever spelling, as binary bracketings."""

import re

from keras_entail.trees import treebank

_LABEL = re.compile(r"\(\s*([^()\s]+)(?=[\s(])")
_WORD_BESIDE_NODE = re.compile(r"\)\s*[^()\s]|[^()\s]\s++[^()\s]++\s*\(")
_THIRD_WORD = re.compile(r"\([^()\s]++\s++[^()\s]++\s++[^()\s]")
_TAGGED_WORD = re.compile(
    r"\((CC|CD|DT|EX|FW|IN|JJ[RS]?|MD|NNP?S?|PDT|POS|PRP\$?|RB[RS]?|RP|TO|UH|VB[DGNPZ]?|W(DT|P|RB))"
    r" [^()\s]+\)"
)
# What treebanks spell in ways of their own: brackets, quotes, spaces, dashes and closing stops.
_UNSAID = re.compile(r"-[LR][RSC]B-|[\s()\[\]{}`'\"\\\u2013\u2014\u2018-\u201e\u2026]|--|\.(?!\d)")
_ONE_NODE = re.compile(r"\([^()\sa-z]+ [^()\s]+\)")


def tree_in_sentence(text: str, *, beside_tree: bool = False) -> str | None:
    """Returns the tree that a sentence's cell holds in place of a sentence, if it does.

    A bracketing in SNLI's form is left as it is: models read those, and formulas look the same.

    Args:
        text: The cell, which starts with a bracket.
        beside_tree: Whether the row's other cell is a tree. Only then is `(2 dogs)` one.
    """
    if not text.endswith(")") or treebank.is_binary(text):
        return None
    if text.count("(") == 1:
        if not (_ONE_NODE if beside_tree else _TAGGED_WORD).fullmatch(text):
            return None
    elif _WORD_BESIDE_NODE.search(text) or any(
        label != label.upper() for label in _LABEL.findall(text)
    ):
        spaced = " ".join(treebank.symbols(text.replace("(", " ( ").replace(")", " ) ")))
        if treebank.is_binary(spaced):
            return spaced
        if _WORD_BESIDE_NODE.search(text) or _THIRD_WORD.search(text):
            return None
    try:
        return treebank.from_treebank(text)
    except ValueError:  # it is just text
        return None


def binary_parse(parse: str, sentence: str) -> str:
    """Returns a parse's cell in SNLI's form.

    Raises:
        ValueError: If it starts like a tree of another form, and is none.
    """
    tight = parse.startswith("(") and not parse.endswith(" )")
    if not (tight or treebank.looks_labelled(parse)) or treebank.is_binary(parse):
        return parse
    # The first word in a bracket is a label in `(NP a dog)`, and not in `(No dog)`.
    trees = [treebank.from_treebank(parse.replace("(", "(X "))]
    try:
        trees.insert(0, treebank.from_treebank(parse))
    except ValueError:
        return trees[0]
    return min(trees, key=lambda tree: abs(_letters(tree) - _letters(sentence)))


def _letters(text: str) -> int:
    return sum(map(str.isalnum, re.sub(r"-[LR][RSC]B-", "", text)))


def is_parse_of(parse: str, sentence: str) -> bool:
    """Whether a tree has the sentence's words. It does not once the sentence has been edited."""
    return _UNSAID.sub("", parse).casefold() == _UNSAID.sub("", sentence).casefold()
