"""`trainers.train`: the one path from pairs to a run folder."""

import dataclasses
import hashlib
import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from keras_entail.data.corpus import Corpus
from keras_entail.data.reader import PairSource
from keras_entail.evaluation.scores import evaluate
from keras_entail.files import PathLike, TextFile
from keras_entail.models.registry import ModelSpec
from keras_entail.predictor import Predictor
from keras_entail.runs.writer import RunWriter, check_destination
from keras_entail.text.vectors import DEFAULT_VECTORS, locate_vectors
from trainers import recipe, splits

_LOG = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Run:
    """A finished run.

    Attributes:
        path: Its folder.
        metrics: The content of its `metrics.json`.
        model: The trained model, as `keras_entail.load(path)` would return it.
    """

    path: Path
    metrics: dict[str, Any] = dataclasses.field(repr=False)
    model: Predictor = dataclasses.field(repr=False)

    def __fspath__(self) -> str:
        return str(self.path)


def train(
    train: Corpus | PairSource | Sequence[PairSource],
    dev: PairSource | None = None,
    test: PairSource | None = None,
    *,
    out: PathLike,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    vectors: PathLike | None = "auto",
    labels: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    train_weights: Sequence[float] | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Run:
    """Trains a classifier and writes its run folder. The same call resumes a run that was killed.

    It seeds the global random generators of Python, NumPy and Keras.

    Args:
        train: A file, `Pair`s or `(premise, hypothesis, label)` tuples; a list of
            several of those; or a `Corpus`, which brings its own dev and test rows.
        dev: The rows that choose the best epoch. By default a tenth of the training pairs.
        test: Rows to score once, with the best epoch.
        out: The run folder.
        model: A name from the registry; `attention` by default.
        settings: The model's and the training's settings, as for `--set`.
        vectors: A file of word vectors, a name to download, or None or `"none"` to learn
            them from the rows. By default GloVe 840B (2 GB), and none for generated rows.
        labels: The classes in their order; also what the labels 0, 1, 2 ... mean.
        columns: The files' columns, as for `keras_entail.data.read_pairs`.
        train_weights: Each training file's share of an epoch; by default, its size.
        epochs: Short for that key of `settings`.
        batch_size: Likewise.
        learning_rate: Likewise.
        seed: Decides the initial weights, the order of the rows and dropout.
        overwrite: Whether to replace a finished run in `out`.

    Raises:
        InputError: If the data or an argument cannot be used. Nothing is written then.
    """
    shortcuts = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate}
    changes = {**(settings or {}), **{k: v for k, v in shortcuts.items() if v is not None}}
    model = model or recipe.DEFAULT_MODEL
    spec = recipe.configure(model, changes)
    recipe.check_seed(seed)
    check_destination(out, overwrite=overwrite)
    given = splits.gather(train, dev, test, columns)
    corpus = splits.checked(given, labels)
    job = {
        "model": model,
        "labels": corpus.labels,
        "settings": dataclasses.asdict(spec.settings),
        "training": dataclasses.asdict(spec.training),
        "seed": seed,
        "train_weights": splits.check_weights(train_weights, corpus),
        "data": splits.fingerprint(corpus),
    }
    if vectors == "auto":
        vectors = None if corpus.generated or corpus.symbolic else DEFAULT_VECTORS
    vector_file = None if vectors is None or vectors == "none" else locate_vectors(vectors)
    facts = {
        "corpus": corpus.name,
        "generated": corpus.generated,
        "no_gold_label": splits.count_unlabelled(given),
    }
    return _run(spec, corpus, vector_file, job, facts, Path(out), overwrite)


def _run(
    spec: ModelSpec,
    corpus: Corpus,
    vector_file: TextFile | None,
    job: dict[str, Any],
    facts: dict[str, Any],
    out: Path,
    overwrite: bool,
) -> Run:
    # Imported only now, so that bad input is refused without waiting for TensorFlow.
    import keras

    from keras_entail.evaluation.report import render_report
    from keras_entail.layers import Classifier, Preprocessor
    from keras_entail.models.blocks import Blueprint
    from keras_entail.text.vocabulary import learn_vocabulary
    from trainers import encoding, loop

    started, seed, labels = time.monotonic(), job["seed"], job["labels"]
    reading = {"trees": spec.cell is not None, "symbolic": corpus.symbolic}
    vocabulary = learn_vocabulary(
        encoding.count_tokens(
            Preprocessor(**reading), [pair for part in corpus.train for pair in part]
        ),
        vector_file,
        size=spec.settings.vocabulary_size,
        width=spec.settings.learned_width,
        seed=seed,
    )
    preprocessor = Preprocessor(vocabulary.words, **reading)
    train = [encoding.encode(preprocessor, part, labels) for part in corpus.train]
    dev = encoding.encode(preprocessor, corpus.dev, labels)
    job["vectors"] = vector_file and {"sha256": hashlib.sha256(vocabulary.vectors.data).hexdigest()}

    keras.utils.set_random_seed(seed)
    tune = vector_file is None or spec.settings.tune_vectors
    network = spec.build(Blueprint(len(labels), vocabulary.vectors, vector_file is not None, tune))
    _LOG.info(
        "Training %s on %s pairs of %s", job["model"], f"{sum(map(len, train)):,}", corpus.name
    )
    with RunWriter.open(out, job, overwrite=overwrite) as run:
        course = loop.fit(
            network, train, dev, spec.training, run, seed=seed, weights=job["train_weights"]
        )
        predictor = Predictor(Classifier(preprocessor, network, labels))
        scored = {"dev": corpus.dev, "test": corpus.test}
        metrics = {
            **facts,
            **{
                split: evaluate(predictor, pairs, breakdown=corpus.breakdown)
                for split, pairs in scored.items()
                if pairs
            },
            **course,
            "train_rows": sum(map(len, train)),
            "vectors": vector_file and {"file": vector_file.name, "coverage": vocabulary.coverage},
            "seconds": round(time.monotonic() - started, 1),
        }
        for split in scored.keys() & metrics.keys():
            metrics[split]["no_gold_label"] = facts["no_gold_label"][split]
        run.finish(predictor.model, metrics, render_report(job, metrics))
    return Run(out, metrics, predictor)
