"""`python -m benchmarks.frontier.checkpoints PART...`: published checkpoints against their peers.

speed     int8 exports against ONNX Runtime in int8, and snli-small against an earlier export
loss      the accuracy that int8 costs, on all of SNLI's test file
families  differences from transformers, MultiNLI accuracy, the C++ loader and TensorFlow 2.19

Only `speed` needs a quiet machine. Exports are kept in --work, and made again only if deleted.
"""

import argparse
import concurrent.futures
import contextlib
import random
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from benchmarks.frontier import contest
from keras_entail.cli import runtime
from keras_entail.cli.quiet import quiet_tensorflow
from keras_entail.data.pairs import Pair
from keras_entail.data.reader import read_pairs
from keras_entail.networks.onednn import use_onednn

Row = dict[str, Any]

_SMALL = ("cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall")
_HEADLESS = "FacebookAI/xlm-roberta-base"
_LARGE = ("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", _HEADLESS, "facebook/bart-large-mnli")
_LOADER = Path(__file__).parents[2] / "tests" / "serving" / "load_saved_model.cc"
_WORLD = [
    Pair(*sides)
    for sides in (
        ("Der B\u00e4r l\u00e4uft \u00fcber die Stra\u00dfe.", "\u201eEr schl\u00e4ft.\u201c"),
        (
            "\u041f\u0451\u0441 \u0431\u0435\u0436\u0438\u0442.",
            "\u041e\u043d \u0441\u043f\u0438\u0442.",
        ),
        ("\u72ac\u304c\u8d70\u3063\u3066\u3044\u308b" * 8, "\uff76\uff9e\u3000\u52d5\u7269"),
        ("I \u2764\ufe0f my \U0001f436 \U0001f44d\U0001f3fd", "The \ufb01rst \ufb02oor cafe\u0301"),
        ("  It\u2019s\u00a0a   \u201cdog\u201d  ", "An  animal\u2026 "),
        ("A dog runs in the park near the old river. " * 30, "An animal is outside."),
    )
]


def main() -> int:
    parser = runtime.Parser("python -m benchmarks.frontier.checkpoints", __doc__)
    parser.add_argument("parts", nargs="+", choices=_PARTS, metavar="PART")
    parser.add_argument("--snli", required=True, metavar="FILE", help="SNLI's test pairs")
    parser.add_argument("--multinli", metavar="FILE", help="MultiNLI's, for families")
    parser.add_argument("--peer", required=True, metavar="PYTHON", help="as for the frontier")
    parser.add_argument("--old-python", metavar="PYTHON", help="has TensorFlow 2.19")
    parser.add_argument("--earlier", type=Path, metavar="VERSION_DIR", help="of snli-small")
    parser.add_argument("--work", type=Path, default=Path("models/benchmark"), metavar="DIR")
    parser.add_argument("--rows", type=int, metavar="N", help="of each file, at most")
    parser.add_argument("--only", default="", metavar="TEXT", help="models with this in their name")
    arguments = parser.parse_args()
    if "families" in arguments.parts and not arguments.multinli:
        parser.error("families needs --multinli")
    use_onednn()
    runtime.keep_freed_memory()
    quiet_tensorflow()
    for part in arguments.parts:
        rows = []
        for row in _PARTS[part](arguments):
            print(row, file=sys.stderr)
            rows.append(row)
        print(tabulate(rows, "keys", "github", floatfmt=".4g"), end="\n\n", flush=True)
    return 0


def _speed(arguments: argparse.Namespace) -> Iterator[Row]:
    pairs = _gold(arguments.snli, arguments.rows)
    for name in (name for name in (*_SMALL, "snli-small") if arguments.only in name):
        with contextlib.ExitStack() as stack:
            if name in _SMALL:
                version, used = _exported(name, "int8", arguments.work), pairs[:2048]
                other = contest.peer(arguments.peer, "onnx-int8", name, stack)
            elif arguments.earlier:
                version, used = _exported(name, "float32", arguments.work), pairs
                other = contest.export(arguments.earlier, stack)
            else:
                continue
            judges = {"ours": contest.export(version, stack), "other": other}
            for rows, asked in ((contest.REQUEST, used), (1, used[: len(used) // 8])):
                ours, theirs = contest.race(judges, asked, rows).values()
                yield {
                    "model": name,
                    "against": "ONNX Runtime, int8" if name in _SMALL else "the earlier export",
                    "threads": contest.THREADS,
                    "rows in a request": rows,
                    "our pairs a second": round(len(asked) / ours.seconds),
                    "its pairs a second": round(len(asked) / theirs.seconds),
                    "ratio": round(theirs.seconds / ours.seconds, 2),
                    "largest difference": None if name in _SMALL else ours.difference(theirs),
                }


def _loss(arguments: argparse.Namespace) -> Iterator[Row]:
    pairs = _gold(arguments.snli, arguments.rows)
    for name in (name for name in _SMALL if arguments.only in name):
        with contextlib.ExitStack() as stack:
            judges = {
                precision: contest.export(_exported(name, precision, arguments.work), stack)
                for precision in ("float32", "int8")
            }
            judges["ONNX Runtime, int8"] = contest.peer(arguments.peer, "onnx-int8", name, stack)
            answers = contest.race(judges, pairs)
        for kind, found in answers.items():
            yield {
                "model": name,
                "precision": kind,
                "rows": len(pairs),
                "accuracy %": found.accuracy(pairs),
                "same label as float32 %": 100
                * np.mean(np.array(found.labels) == answers["float32"].labels),
            }


def _families(arguments: argparse.Namespace) -> Iterator[Row]:
    pairs = _gold(arguments.multinli, None)
    pairs = random.Random(0).sample(pairs, min(len(pairs), arguments.rows or 1000))
    compared = [*_WORLD, *pairs[:16]]
    for name in (name for name in (*_SMALL, *_LARGE) if arguments.only in name):
        with contextlib.ExitStack() as stack:
            kind = "states" if name == _HEADLESS else "torch"
            original = contest.peer(arguments.peer, kind, name, stack)(compared)
        for precision in ("float32", "int8") if name in (*_SMALL, _LARGE[0]) else ("float32",):
            version, accuracy = _exported(name, precision, arguments.work), None
            with contextlib.ExitStack() as stack:
                judge = contest.export(version, stack)
                served = judge(compared)
                if name != _HEADLESS:
                    accuracy = contest.race({name: judge}, pairs)[name].accuracy(pairs)
            ours = _apart(_first_states, name, compared) if name == _HEADLESS else served
            yield {
                "model": name,
                "precision": precision,
                "largest difference from transformers": ours.difference(original),
                f"MultiNLI %, {len(pairs)} rows": accuracy,
                "C++ loader's difference": _native(version, compared, arguments.work).difference(
                    served
                ),
                "TensorFlow 2.19": _under(arguments.old_python, version),
            }


_PARTS = {"speed": _speed, "loss": _loss, "families": _families}


def _gold(file: str, most: int | None) -> list[Pair]:
    return [pair for pair in read_pairs(file) if pair.label][:most]


def _apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function in a process of its own, which gives a large model's memory back."""
    with concurrent.futures.ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(function, *arguments).result()


def _exported(name: str, precision: str, work: Path) -> Path:
    base = work / f"{name.rpartition('/')[2]}-{precision}"
    found = max(base.glob("[0-9]*"), key=lambda version: int(version.name), default=None)
    return found or _apart(_export, name, precision, base)


def _export(name: str, precision: str, base: Path) -> Path:
    quiet_tensorflow()
    import serving

    model = _headless(name) if name == _HEADLESS else f"hf://{name}" if "/" in name else name
    return serving.export_model(model, base, precision=precision, max_tokens=32)


def _headless(name: str) -> Any:
    """Returns a predictor with the checkpoint's encoder and an untrained head."""
    from keras_entail.backbones.checkpoint import read_checkpoint
    from keras_entail.backbones.conversion import classifier
    from keras_entail.backbones.hub import locate_backbone
    from keras_entail.prediction.predictor import Predictor

    checkpoint = read_checkpoint(locate_backbone(name))
    backbone = {"architecture": checkpoint.architecture.record()}
    config = {"model": "transformer", "backbone": backbone}
    return Predictor(classifier(checkpoint, ("a", "b")), config=config)


def _first_states(name: str, pairs: Sequence[Pair]) -> contest.Answers:
    quiet_tensorflow()
    import keras

    model = _headless(name)
    norms = [x for x in model.network.layers if isinstance(x, keras.layers.LayerNormalization)]
    encoder = keras.Model(model.network.input, norms[-1].output)
    states = (encoder(model.preprocessor(([p.premise], [p.hypothesis])))[0, 0] for p in pairs)
    return contest.Answers(outputs=[state.numpy().tolist() for state in states])


def _native(version: Path, pairs: Sequence[Pair], work: Path) -> contest.Answers:
    """Runs an export through `LoadSavedModel`, in a program without Python."""
    import tensorflow as tf
    import tensorflow_text

    if not (program := work.absolute() / _LOADER.stem).exists():
        flags = [*tf.sysconfig.get_compile_flags(), "-w", "-DNDEBUG", "-Wl,--no-as-needed"]
        flags += [*tf.sysconfig.get_link_flags(), "-l:libtensorflow_cc.so.2"]
        flags += [f"-Wl,-rpath,{tf.sysconfig.get_lib()}"]
        subprocess.run(["g++", _LOADER, "-o", program, *flags], check=True)
    folder = Path(tensorflow_text.__file__).parent / "python" / "ops"
    text_ops = [folder / f"_{name}.so" for name in ("normalize_ops", "sentencepiece_tokenizer")]
    printed = subprocess.check_output(
        [program, version, "serving_default", "probabilities", *text_ops],
        input="".join(f"{pair.premise}\t{pair.hypothesis}\n" for pair in pairs),
        encoding="utf-8",
    )
    return contest.Answers(
        outputs=np.array(printed.split(), float).reshape(len(pairs), -1).tolist()
    )


def _under(python: str | None, version: Path) -> str:
    if python is None:
        return "not run"
    result = subprocess.run(
        [python, "-m", "serving.check", version], capture_output=True, text=True
    )
    return "passes serving.check" if result.returncode == 0 else f"FAILS: {result.stderr[-300:]}"


if __name__ == "__main__":
    sys.exit(main())
