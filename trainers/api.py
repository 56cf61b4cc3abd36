"""`trainers.train`: the one path from pairs to a run folder."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from keras_entail.corpora.corpus import Corpus
from keras_entail.data.reader import PairSource
from keras_entail.data.reading import LabelMap
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.runs.writer import check_destination
from trainers.jobs import classes, splits
from trainers.jobs.job import Job
from trainers.jobs.tasks import NLI
from trainers.kinds.run import Run

if TYPE_CHECKING:
    from trainers.kinds.classifier import ClassifierTrainer


def train(
    train: Corpus | PairSource | Sequence[PairSource],
    dev: PairSource | None = None,
    test: PairSource | None = None,
    *,
    out: PathLike,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    vectors: PathLike | None = "auto",
    init: Any = None,
    parser: PathLike | None = None,
    cpr: PathLike | None = None,
    backbone: PathLike | None = None,
    teacher: Any = None,
    unlabelled: PairSource | Sequence[PairSource] | None = None,
    labels: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    train_weights: Sequence[float] | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    strategy: Any = None,
    precision: str = "float32",
    overwrite: bool = False,
    encoding: str | None = None,
    label_map: LabelMap | None = None,
    teacher_precision: str = "float32",
    folds: int | None = None,
    **features: Any,
) -> Run:
    """Trains a classifier and writes its run folder. The same call resumes a run that was killed.

    It seeds the global random generators of Python, NumPy and Keras.

    Args:
        train: A file, a DataFrame, or an iterable of mappings, `Pair`s or
            `(premise, hypothesis, label)` tuples; a list of several of those; or a `Corpus`,
            which brings its own dev and test rows.
        dev: The rows that choose the best epoch. By default a tenth of the training pairs.
        test: Rows to score once, with the best epoch.
        out: The run folder.
        model: A name from the registry; `attention` by default.
        settings: The model's and the training's settings, as for `--set`.
        vectors: A file of word vectors, a name to download, or None or `"none"` to learn
            them from the rows. By default GloVe 840B (2 GB), and none for generated rows.
        init: Whatever `keras_entail.load` takes or returns. It brings its model, vocabulary and
            vectors, and its head for the labels that mean the same or that it answers alike.
        parser: A run whose parser a tree model uses in place of the built-in one.
        cpr: A probability model's run, whose P(hypothesis | premise) becomes a feature.
        backbone: For `transformer`, a checkpoint's folder or its name on Hugging Face.
        teacher: A classifier's run or a checkpoint, whose probabilities are learned beside the
            gold labels.
        unlabelled: Pairs for the teacher to label: a file or rows, or a list of several.
        labels: The classes in their order; also what the labels 0, 1, 2 ... mean.
        columns: The columns of the files, DataFrames or mappings, as for
            `keras_entail.data.read_pairs`.
        train_weights: Each training file's share of an epoch; by default, its size.
        epochs: Short for that key of `settings`.
        batch_size: Likewise.
        learning_rate: Likewise.
        seed: Decides the initial weights, the order of the rows and dropout.
        strategy: `"mirrored"`, `"multi-worker"`, `"tpu"`, or a `tf.distribute.Strategy`.
        precision: Or `"mixed_bfloat16"` or `"mixed_float16"`. The saved model is float32.
        overwrite: Whether to replace a finished run in `out`.
        encoding: That of text files, such as `"mac_roman"`; by default it is detected.
        label_map: The new name of each label that is to change as the rows are read.
        teacher_precision: Or `"bfloat16"` or `"int8"`, in which a transformer labels faster.
        folds: For a small file without `dev`: cross-validates in so many folds, and then trains on
            all rows for as many epochs as were best there.
        **features: The options of further frozen features, named as their flags are.

    Raises:
        InputError: If the data or an argument cannot be used. Nothing is written then.
    """
    options = {name: value for name, value in locals().items() if name in Job.keywords()}
    job = Job.of(NLI, [model] if model else [], **options, **features)
    check_destination(out, overwrite=overwrite)
    trainer = classifier_trainer(job, splits.gather(train, dev, test, job))
    return trainer.train(job.spec(), out, overwrite)


def classifier_trainer(job: Job, given: Corpus) -> "ClassifierTrainer":
    if not (named := classes.named_classes(job, given)):
        given = dataclasses.replace(given, labels=classes.with_lacking(job, given) or given.labels)
    elif not job.reading.labels:  # so that the new run remembers them too
        job = dataclasses.replace(job, reading=dataclasses.replace(job.reading, labels=named))
    corpus, counts = splits.checked(given, named, job.folds), splits.count_unlabelled(given)
    if job.teacher is not None:
        corpus = splits.with_unlabelled(corpus, given, job.unlabelled, job.reading)
        counts["train"] = splits.count_unlabelled(corpus)["train"]
    splits.check_weights(job.train_weights, corpus)
    if corpus.symbolic:
        english = [spec.options[0].flag for spec in job.asked_features() if not spec.symbolic]
        if flags := english + ["--parser"] * (job.parser is not None):
            raise InputError(f"{flags[0]} is for English, not for formulas")

    # Imported only now, so that bad input is refused without waiting for TensorFlow.
    from trainers.kinds.classifier import ClassifierTrainer
    from trainers.kinds.cross_validation import CrossValidatingTrainer

    return (CrossValidatingTrainer if job.folds else ClassifierTrainer)(job, corpus, counts)
