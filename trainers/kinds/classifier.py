"""From a checked corpus to classifiers."""

import dataclasses
import functools
import logging
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.assembly import encoding
from keras_entail.corpora.corpus import Corpus
from keras_entail.data.labels import ENTAILMENT, meanings
from keras_entail.errors import InputError
from keras_entail.evaluation.comparison import before_and_after
from keras_entail.evaluation.marks import Marked, mark
from keras_entail.evaluation.mistakes import explained
from keras_entail.models.blocks import Blueprint, Stages
from keras_entail.models.classifier import Classifier
from keras_entail.models.features import FrozenFeature, joined_columns
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.registry import FEATURES
from keras_entail.models.settings import TrainingSettings
from keras_entail.models.specs import FROZEN, ModelSpec
from keras_entail.pipelines.feeds import Examples, Feed, outputs_for
from keras_entail.prediction.predictor import Predictor
from keras_entail.runs.writer import RunWriter
from trainers.engine import loop
from trainers.engine.steps import Objective
from trainers.jobs import splits
from trainers.jobs.job import Job
from trainers.kinds import delivery, distillation
from trainers.kinds.overlap import overlaps
from trainers.kinds.teacher import Teacher
from trainers.kinds.trainer import Estimator, Evaluation, Trainer
from trainers.starts.choice import Starts
from trainers.starts.start import TrainingText

_LOG = logging.getLogger(__name__)
_SECOND_LEARNING_RATE = 1e-3

Until = tuple[int | None, int | None]


class ClassifierTrainer(Trainer):
    def __init__(self, job: Job, corpus: Corpus, unlabelled: dict[str, int]) -> None:
        super().__init__(job)
        self._corpus, self._unlabelled = corpus, unlabelled
        self._fingerprint, labels = splits.fingerprint(corpus), corpus.labels or ()

        rows = [pair for part in corpus.train for pair in part]
        count = functools.partial(encoding.count_tokens, pairs=rows)
        self._starts = Starts(
            job, TrainingText(count, corpus.generated, corpus.symbolic, labels, rows)
        )
        self._lacking = {*labels} - {pair.label for pair in rows}
        self._built = {spec.name: spec.build(job.features) for spec in job.asked_features()}
        self._teacher = Teacher(job.teacher, labels, job.teacher_precision) if job.teacher else None
        self._encoded: dict[tuple[Any, ...], tuple[Preprocessor, list[Examples]]] = {}

    def _features(self, spec: ModelSpec) -> list[FrozenFeature]:
        """Returns those that the start hands down, that the job asks for, and the model needs."""
        found = {feature.key: feature for feature in self._starts[spec].features}
        asked = [each.name for each in self.job.asked_features() if FROZEN in spec.parts]
        for name in (*asked, *(name for name in spec.features if name not in found)):
            if name not in self._built:
                self._built[name] = FEATURES[name].build({})
            found[name] = self._built[name]
        return list(found.values())

    def _examples(self, spec: ModelSpec) -> tuple[Preprocessor, list[Examples]]:
        """Returns the preprocessor, and what it makes of each training file and then of dev."""
        start, features = self._starts[spec], self._features(spec)
        meant = meanings(start.labels, start.meanings).values()
        if self.job.features.get("overrule") and ENTAILMENT not in meant:
            raise InputError("--overrule needs a label that means entailment; give --label-map")
        words = start.vocabulary(spec.settings).words
        taught_too = bool(self._teacher and spec.values["teacher_share"])
        if (key := (start, words, taught_too, *features)) not in self._encoded:
            preprocessor = Preprocessor(words, **start.reader, features=features)
            parts = [*self._corpus.train, self._corpus.dev]
            shape = start.blueprint(spec.settings).architecture
            teacher = self._teacher.probabilities if self._teacher else None
            examples = encoding.encode(
                preprocessor,
                parts,
                start.labels,
                teacher,
                taught_too,
                shape.room if shape else None,
            )
            self._encoded[key] = preprocessor, examples
        return self._encoded[key]

    def _sources(self, spec: ModelSpec) -> dict[str, Any]:
        start, weights = self._starts[spec], self.job.train_weights
        return {
            "data": self._fingerprint,
            **start.record(spec.settings),
            "labels": start.labels,
            **({"folds": self.job.folds} if self.job.folds else {}),
            "train_weights": weights and list(map(float, weights)),
            "teacher": self._teacher and self._teacher.record(),
            **dict.fromkeys(FEATURES),
            **{feature.key: feature.record() for feature in self._features(spec)},
        }

    def estimator(self, spec: ModelSpec) -> Estimator:
        return self._estimator(spec, self._examples(spec)[1])

    def _estimator(
        self,
        spec: ModelSpec,
        parts: Sequence[Examples],
        name: str = "",
        until: Until = (None, None),
    ) -> Estimator:
        """`parts` are the training files and then dev. `until` has the epochs of each stage."""
        start, preprocessor = self._starts[spec], self._examples(spec)[0]
        keras.utils.set_random_seed(self.job.seed)
        whole = dataclasses.replace(
            start.blueprint(spec.settings), features=preprocessor.provides()
        )
        columns = joined_columns(whole.features)
        staged = spec.second_stage and (columns or spec.values["second_stage"])
        early = {n: kind for n, kind in whole.features.items() if not (staged and n in columns)}
        build = functools.partial(start.build, spec, dataclasses.replace(whole, features=early))
        network = build()
        start.initialize(network, whole)

        def fit(run: RunWriter, callbacks: Sequence[Any]) -> loop.History:
            rows = sum(map(len, parts[:-1]))
            _LOG.info("Training %s on %s pairs of %s", spec.name, f"{rows:,}", self._corpus.name)
            feed = self._feed(spec, network, parts)
            stage = loop.Stage(
                network, feed, spec.training, build, self._objective(spec), name, until[0]
            )
            return loop.fit(stage, self.devices, run, callbacks)

        first = Estimator(network, fit)
        return (
            self._with_second_stage(spec, first, whole, parts, name, until[1]) if staged else first
        )

    def _with_second_stage(
        self,
        spec: ModelSpec,
        first: Estimator,
        blueprint: Blueprint,
        encoded: Sequence[Examples],
        name: str,
        until: int | None,
    ) -> Estimator:
        """Runs the trained first stage once, and trains a head on what it gives."""

        def build() -> Stages:
            return spec.build_second_stage(first.network, blueprint)

        def fit(run: RunWriter, callbacks: Sequence[Any]) -> loop.History:
            history = first.fit(run, ())
            _LOG.info("Training the second stage")
            parts = [
                Examples({**p.features, "features": outputs_for(stages.frozen, p)}, p.targets)
                for p in encoded
            ]
            settings = TrainingSettings(
                epochs=spec.values["second_epochs"], learning_rate=_SECOND_LEARNING_RATE
            )
            feed = self._feed(spec, stages.head, parts)
            stage = loop.Stage(
                stages.head,
                feed,
                settings,
                lambda: build().head,
                self._objective(spec),
                f"{name}second",
                until,
            )
            return {**loop.fit(stage, self.devices, run, callbacks), "first_stage": history}

        stages = build()
        self._starts[spec].initialize(stages.head, blueprint)
        return Estimator(stages.whole, fit)

    def _feed(self, spec: ModelSpec, network: keras.Model, parts: Sequence[Examples]) -> Feed:
        *train, dev = (part.only(network.input) for part in parts)
        return Feed.of(train, dev, spec.training.batch_size, self.job.seed, self.job.train_weights)

    def _objective(self, spec: ModelSpec) -> Objective:
        start = self._starts[spec]
        if not self._teacher:
            trained = [
                label not in self._lacking or label not in start.classes() for label in start.labels
            ]
            return (
                Objective() if all(trained) else Objective(functools.partial(_loss_among, trained))
            )
        return distillation.objective(
            spec.values["teacher_share"], spec.values["teacher_softening"]
        )

    def _model(self, spec: ModelSpec, network: keras.Model) -> Classifier:
        return delivery.delivered(spec, self._starts[spec], self._examples(spec)[0], network)

    def logs_of(
        self, spec: ModelSpec, network: keras.Model, history: loop.History
    ) -> dict[str, float]:
        """The accuracy is that of the model which would be delivered, and so with its logic."""
        logs, dev = super().logs_of(spec, network, history), self._examples(spec)[1][-1]
        if (model := self._model(spec, network)).decision is None and len(dev) == len(
            self._corpus.dev
        ):
            return logs
        if spec.values["calibrate"]:
            delivery.calibrate(network, delivery.temperature_of(network, dev))
        right = (
            a.label == self._corpus.dev[row].label
            for row, a in delivery.answers(model, dev).items()
        )
        return {**logs, "val_accuracy": sum(right) / len(self._corpus.dev)}

    def _dev_marks(self, spec: ModelSpec, predictor: Predictor[Any]) -> Marked:
        return mark(predictor, self._corpus.dev)

    def _temperature(self, spec: ModelSpec, network: keras.Model) -> float:
        return delivery.temperature_of(network, self._examples(spec)[1][-1])

    def _finish(self, spec: ModelSpec, network: keras.Model, run: RunWriter) -> Evaluation:
        corpus, start = self._corpus, self._starts[spec]
        preprocessor, (*train, _) = self._examples(spec)
        metrics: dict[str, Any] = {"corpus": corpus.name, "generated": corpus.generated}
        if spec.values["calibrate"]:
            metrics["temperature"] = self._temperature(spec, network)
            delivery.calibrate(network, metrics["temperature"])
        predictor: Predictor[Any] = Predictor(self._model(spec, network))
        earlier = start.classifier() if spec.training.epochs else None
        if earlier is not None and start.meanings:
            earlier = delivery.respelled(earlier, start.classes(), start.labels)
        before: Predictor[Any] | None = None if earlier is None else Predictor(earlier)
        mistakes, shared = {}, overlaps(preprocessor, corpus, folded=bool(self.job.folds))
        for split, pairs in {"dev": corpus.dev, "test": corpus.test}.items():
            if pairs:
                marked = (
                    self._dev_marks(spec, predictor) if split == "dev" else mark(predictor, pairs)
                )
                metrics[split] = marked.scores(corpus.breakdown)
                metrics[split] |= {
                    "no_gold_label": self._unlabelled[split],
                    "overlap": shared[split],
                }
                mistakes[split] = explained(predictor, marked.mistakes())
                if before is not None:
                    metrics.setdefault("before", {})[split] = before_and_after(before, marked)
        without = "model_labelled" if self._teacher else "no_gold_label"
        metrics |= {
            "train": {"rows": sum(map(len, train)), without: self._unlabelled["train"]},
            "vectors": start.coverage(spec.settings),
        }
        return Evaluation(predictor, metrics, mistakes)


def _loss_among(trained: Sequence[bool], targets: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """The rows say nothing of a class that they lack, so it is not trained away."""
    own = (outputs + 1e-9) * tf.cast(trained, outputs.dtype)
    return keras.losses.sparse_categorical_crossentropy(targets, own / tf.reduce_sum(own, 1, True))
