"""A graph on disk, in the format of Young et al.'s release, with two files of ours beside it."""

import array
import contextlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from keras_entail.atomic import replacing
from keras_entail.denotation.graph import DenotationGraph, Edges, incidence
from keras_entail.errors import InputError
from keras_entail.files import PathLike, TextFile

_FORMAT_VERSION = 1
_PHRASES = "node.idx"  # written last: a folder that has it is finished
_DENOTATIONS = "node-img.map"
_EDGES = "node-tree.txt"
_IMAGES = "img.lst"
_LEMMAS = "lemmas.tsv"
_RECORD = "graph.json"


def check_destination(folder: PathLike, *, overwrite: bool) -> None:
    path = Path(folder)
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file; --out takes a folder")
    if (path / _PHRASES).exists() and not overwrite:
        raise InputError(f"{path}: holds a graph; choose another --out, or --overwrite")


def write_graph(graph: DenotationGraph, folder: PathLike, *, overwrite: bool = False) -> None:
    """Writes `node.idx`, `node-img.map`, `node-tree.txt`, `img.lst`, and the words' lemmas."""
    check_destination(folder, overwrite=overwrite)
    folder, edges = Path(folder), graph.edges
    folder.mkdir(parents=True, exist_ok=True)
    names, ends = np.array(graph.images, object), graph.matrix.indptr
    record = {"format_version": _FORMAT_VERSION, "generated": graph.generated}
    rules = (edges.names[rule] for rule in edges.rules)
    files: dict[str, Iterable[str]] = {
        _PHRASES: (f"{number}\t{phrase}" for number, phrase in enumerate(graph.phrases)),
        _DENOTATIONS: (
            "\t".join([str(row), *names[graph.matrix.indices[ends[row] : ends[row + 1]]]])
            for row in range(len(graph))
        ),
        _EDGES: map("{}\t{}\t{}".format, edges.specific, rules, edges.general),
        _IMAGES: graph.images,
        _LEMMAS: (f"{word}\t{lemma}" for word, lemma in sorted(graph.lemmas.items())),
        _RECORD: [json.dumps(record)],
    }
    with contextlib.ExitStack() as stack:  # renames them all at its end, the first last
        for name, lines in files.items():
            with stack.enter_context(replacing(folder / name)).open("w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines)
        (folder / _PHRASES).unlink(missing_ok=True)


def read_graph(folder: PathLike) -> DenotationGraph:
    """Opens a graph that `trainers.graph` wrote, or the official release. Files may be gzipped."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; a graph is a folder with {_PHRASES} in it")
    generated = _read_record(folder)
    phrases: list[str] = []
    numbers: dict[str, int] = {}
    for place, (node, phrase, *_) in _rows(folder, _PHRASES, 2):
        if numbers.setdefault(node, len(phrases)) != len(phrases):
            raise InputError(f"{folder / _PHRASES}:{place}: node {node} is listed twice")
        phrases.append(phrase)
    listed = _rows(folder, _IMAGES, 1) if _file(folder, _IMAGES) else ()
    images = {name: n for n, name in enumerate(dict.fromkeys(row[0] for _, row in listed))}

    def number(node: str, name: str, line: int) -> int:
        if node not in numbers:
            raise InputError(f"{folder / name}:{line}: {_PHRASES} has no node {node!r:.40}")
        return numbers[node]

    members, ends, order = array.array("i"), array.array("q", [0]), np.full(len(phrases), -1)
    for line, (node, *own) in _rows(folder, _DENOTATIONS, 1):
        if order[row := number(node, _DENOTATIONS, line)] >= 0:
            raise InputError(f"{folder / _DENOTATIONS}:{line}: node {node} is listed twice")
        order[row] = len(ends) - 1
        members.extend([images.setdefault(name, len(images)) for name in own])
        ends.append(len(members))
    if not members:
        raise InputError(f"{folder / _DENOTATIONS}: no phrase has an image")
    ends.append(len(members))  # an empty row, which is row -1, for nodes that are not listed
    matrix = incidence(members, ends, len(images))[order]

    names: dict[str, int] = {}
    specific, general, rules = (array.array("i") for _ in range(3))
    for line, row_cells in _rows(folder, _EDGES, 3):
        specific.append(number(row_cells[0], _EDGES, line))
        general.append(number(row_cells[2], _EDGES, line))
        rules.append(names.setdefault(row_cells[1], len(names)))
    edges = Edges(np.array(specific), np.array(general), np.array(rules), list(names))
    lemmas = {r[0]: r[1] for _, r in _rows(folder, _LEMMAS, 2)} if _file(folder, _LEMMAS) else {}
    graph = DenotationGraph(phrases, list(images), matrix, edges, lemmas, generated)
    return graph if graph.counts.all() else graph.restricted(graph.images)


def _read_record(folder: Path) -> bool:
    """Checks the format's version, and returns whether the graph is of generated scenes."""
    path = folder / _RECORD
    if not path.exists():
        return False
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > _FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is not a graph's record: {error!r}") from error
    if newer:
        raise InputError(f"{folder}: has a newer format_version; upgrade keras_entail")
    return bool(record.get("generated"))


def _file(folder: Path, name: str) -> TextFile | None:
    return next((TextFile(p) for p in (folder / name, folder / f"{name}.gz") if p.exists()), None)


def _rows(folder: Path, name: str, least: int) -> Iterator[tuple[int, list[str]]]:
    file = _file(folder, name)
    if file is None:
        raise InputError(f"{folder}: is not a finished graph: it has no {name}")
    for number, line in file.lines():
        if line := line.strip():
            cells = line.split("\t")
            if len(cells) < least:
                raise InputError(f"{file}:{number}: expected {least} or more tab-separated cells")
            yield number, cells
