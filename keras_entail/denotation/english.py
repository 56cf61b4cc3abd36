"""English captions to lattices, by way of spaCy. No other module imports it."""

import collections
import concurrent.futures
import contextlib
import functools
import multiprocessing
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from keras_entail.denotation import resources
from keras_entail.denotation.lattice import Lattice
from keras_entail.denotation.nouns import Nouns
from keras_entail.denotation.rules import Token, lemma, reduce_caption

LemmaCounts = collections.Counter[tuple[str, str]]

_CAPTIONS_AT_ONCE = 1000
# As our tokenizer does, and unlike spaCy's, this keeps "t-shirt" whole.
_WORD = re.compile(r"\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|\d+(?:[.,:/]\d+)+|\w+(?:[-&]\w+)*|\S")


def split_words(caption: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", caption).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return _WORD.findall(plain)


def reduce_captions(captions: Sequence[str], workers: int) -> tuple[list[Lattice], dict[str, str]]:
    """Returns each caption's lattice, and each word's most frequent lemma."""
    chunks = [
        captions[i : i + _CAPTIONS_AT_ONCE] for i in range(0, len(captions), _CAPTIONS_AT_ONCE)
    ]
    lattices: list[Lattice] = []
    counts: LemmaCounts = collections.Counter()
    bar = tqdm(desc="Parsing", total=len(captions), unit=" captions", leave=False, disable=None)
    with bar, _mapper(min(workers, len(chunks) // 4)) as mapper:
        for found, lemmas in mapper(functools.partial(_reduce, *resources.locate()), chunks):
            lattices += found
            counts += lemmas
            bar.update(len(found))
    return lattices, dict(pair for pair, _ in reversed(counts.most_common()))


@contextlib.contextmanager
def _mapper(workers: int) -> Iterator[Any]:
    if workers < 2:
        yield map
        return
    pool = concurrent.futures.ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _reduce(model: str, nouns: Path, captions: Sequence[str]) -> tuple[list[Lattice], LemmaCounts]:
    parses = list(parse(model, captions))
    lemmas = collections.Counter((t.text.casefold(), lemma(t)) for each in parses for t in each)
    return [reduce_caption(tokens, open_wordnet(nouns).is_clothing) for tokens in parses], lemmas


def parse(model: str, captions: Sequence[str]) -> Iterator[list[Token]]:
    from spacy.tokens import Doc

    pipeline = _pipeline(model)
    for doc in pipeline.pipe(
        (Doc(pipeline.vocab, split_words(c)) for c in captions), batch_size=250
    ):
        yield [Token(t.text, t.lemma_, t.pos_, t.dep_, t.head.i) for t in doc]


@functools.cache
def _pipeline(model: str) -> Any:
    import spacy

    return spacy.load(model, exclude=["ner"])


open_wordnet = functools.cache(Nouns)
