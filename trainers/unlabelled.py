"""`python -m trainers.unlabelled`"""

import argparse
import collections
import itertools
import json
import logging
import random
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from keras_entail.atomic import replacing
from keras_entail.cli import flags, runtime
from keras_entail.corpora.mismatches import mismatched
from keras_entail.corpora.rewrites import Rewriter, Row
from keras_entail.data.captions import image_stem, read_captions, read_images
from keras_entail.data.pairs import Pair
from keras_entail.data.reader import read_pairs
from keras_entail.data.variations import Maker, Variations, mixed, spelling
from keras_entail.denotation import demo_graph, read_graph
from keras_entail.denotation.entailments import entailment_pairs
from keras_entail.errors import InputError
from keras_entail.evaluation.tables import Table
from keras_entail.files import TextFile
from keras_entail.text.vectors import locate_vectors, read_vectors

_LOG = logging.getLogger("trainers.unlabelled")
_GRAPH_PAIRS_AT_ONCE = 2000
_NEAR_WORDS = 30_000  # the first, and so the most frequent, of a file of vectors
_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{2}[.!?])\s+(?=[A-Z])")
_SENTENCE_WORDS = range(4, 26)


def main(argv: Sequence[str] | None = None) -> int:
    parser = runtime.Parser(
        "python -m trainers.unlabelled",
        "Make new pairs from training pairs, for a --teacher to label.",
    )
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "FILE", "default": []}
    parser.add_argument("--train", **files, required=True, help="the pairs to vary")
    flags.add_reading(parser, labelled=False)
    parser.add_argument("--captions", **files, help="captions by image, among them the premises")
    parser.add_argument("--graph", metavar="DIR", help="a denotation graph, for pairs of phrases")
    parser.add_argument(
        "--text", **files, help="paragraphs, one a line or in its last cell, as further premises"
    )
    parser.add_argument(
        "--vectors", metavar="FILE", help="word vectors, for pairs with a near word put in"
    )
    parser.add_argument(
        "--max-words",
        type=flags.positive(int),
        metavar="N",
        help="the most words in a new pair, whose premise is cut to fit; a teacher's time "
        "grows with them",
    )
    parser.add_argument(
        "--rewrites",
        type=flags.positive(int),
        metavar="N",
        help="also write N pairs that need no teacher to rewritten.jsonl: swapped roles, "
        "negations, other numbers and names, and unrelated sentences",
    )
    parser.add_argument(
        "--mismatched",
        type=flags.positive(int),
        metavar="N",
        help="also write about N neutral pairs, made from different rows, to mismatched.jsonl",
    )
    parser.add_argument(
        "--without-images",
        **files,
        help="leave out these images, and training pairs whose premise is a caption of one; "
        "a list, or an SNLI file with its captionID column",
    )
    parser.add_argument(
        "--rows",
        type=flags.positive(int),
        default=100_000,
        metavar="N",
        help="default: %(default)s",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="DIR",
        help="gets unlabelled.jsonl, and train.jsonl: the pairs that were kept",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace those")
    return runtime.run(parser, _run, argv)


def _run(arguments: argparse.Namespace) -> None:
    by_rule = {"rewritten": arguments.rewrites, "mismatched": arguments.mismatched}
    names = ("train", "unlabelled", *filter(by_rule.get, by_rule))
    kept_file, new_file, *more = (arguments.out / f"{name}.jsonl" for name in names)
    for path in (kept_file, new_file, *more):
        if path.exists() and any(
            map(path.samefile, filter(Path.exists, map(Path, arguments.train)))
        ):
            raise InputError(f"{path}: is one of the --train files; choose another --out")
        if path.exists() and not arguments.overwrite:
            raise InputError(f"{path}: exists; choose another --out, or --overwrite")
    if arguments.without_images and not arguments.captions:
        raise InputError("--without-images needs --captions, to tell which premises are of those")
    given = [
        p
        for f in arguments.train
        for p in read_pairs(
            f, columns=arguments.columns, encoding=arguments.encoding, labelled=False, split="train"
        )
    ]
    captions = [
        row
        for file in arguments.captions
        for row in read_captions(file, encoding=arguments.encoding)
    ]
    unwanted, captioned = set(), {image_stem(image) for image, _ in captions}
    for file in arguments.without_images:
        images = set(map(image_stem, read_images(file, encoding=arguments.encoding)))
        if images.isdisjoint(captioned):
            raise InputError(f"{file}: names no image of the --captions")
        unwanted |= images
    pairs, captions = _without(unwanted, given, captions)
    if not pairs:
        raise InputError(f"{arguments.train[0]}: no pair is left to vary")

    paragraphs = [
        row for file in arguments.text for row in _paragraphs(TextFile.at(file, arguments.encoding))
    ]
    vectors = None
    if arguments.vectors:
        vectors = read_vectors(locate_vectors(arguments.vectors), (), _NEAR_WORDS).by_word
    makers = Variations(pairs, [*captions, *paragraphs], vectors, arguments.max_words).makers()
    if arguments.graph:
        makers["graph phrases"] = _phrases(arguments.graph, unwanted), 1
    made = list(itertools.islice(mixed(makers, given, arguments.seed), arguments.rows))
    if len(made) < arguments.rows:
        _LOG.warning("Only %s new pairs could be made", f"{len(made):,}")
    parts = ("premise", "hypothesis", "label", "premise_parse", "hypothesis_parse")
    _write(kept_file, ({part: getattr(pair, part) for part in parts} for pair in pairs))
    _write(new_file, ({"premise": p, "hypothesis": h, "kind": kind} for kind, (p, h) in made))
    counts = collections.Counter(kind for kind, _ in made)
    print(Table(["new pairs", "rows"], [[kind, f"{n:,}"] for kind, n in counts.items()]))
    print(f"{len(pairs):,} of {len(given):,} training pairs: {kept_file}\nNew pairs: {new_file}")
    for path in more:
        if path.stem == "mismatched":
            rows = mismatched(pairs, arguments.mismatched, arguments.seed)
        else:
            sentences = [*(text for _, text in paragraphs), *(p.premise for p in pairs)]
            rows = _rewritten([*sentences, *(p.hypothesis for p in pairs)], arguments)
        _write(path, (dict(zip(("kind", *parts[:3]), row, strict=True)) for row in rows))
        print(f"{len(rows):,} pairs, labelled by how they were made: {path}")


def _paragraphs(file: TextFile) -> Iterator[tuple[str, str]]:
    """Yields sentences with their paragraph's name, as if they were one image's captions."""
    for number, line in file.lines():
        sentences = _SENTENCE_END.split(line.rpartition("\t")[2].strip())
        yield from ((f"{file}:{number}", s) for s in sentences if len(s.split()) in _SENTENCE_WORDS)


def _rewritten(sentences: Sequence[str], arguments: argparse.Namespace) -> list[Row]:
    from keras_entail.parsers.dependency import parse_sentences
    from keras_entail.prover.parts import read_prover

    usable = [s for s in dict.fromkeys(sentences) if len(s.split()) in _SENTENCE_WORDS]
    count = min(len(usable), arguments.rewrites // 2 + 2)
    chosen = sorted(random.Random(arguments.seed).sample(range(len(usable)), count))
    parsed = parse_sentences(read_prover().parser, [usable[row] for row in chosen])
    return list(itertools.islice(Rewriter(parsed, arguments.seed).rows(), arguments.rewrites))


def _without(
    images: set[str], pairs: Sequence[Pair], captions: Sequence[tuple[str, str]]
) -> tuple[list[Pair], list[tuple[str, str]]]:
    """Goes by the text: pairs need not name their image, and two images may share a caption."""
    texts = {spelling(caption) for image, caption in captions if image_stem(image) in images}
    return (
        [pair for pair in pairs if spelling(pair.premise) not in texts],
        [(image, caption) for image, caption in captions if spelling(caption) not in texts],
    )


def _phrases(place: str, unwanted: set[str]) -> Maker:
    graph = demo_graph() if place == "demo" else read_graph(place)
    if unwanted:
        graph = graph.restricted({i for i in graph.images if image_stem(i) not in unwanted})

    def phrases(rng: random.Random) -> Iterator[tuple[str, str]]:
        while pairs := entailment_pairs(graph, _GRAPH_PAIRS_AT_ONCE, rng.randrange(2**31)):
            yield from ((pair.premise, pair.hypothesis) for pair in pairs)

    return phrases


def _write(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
