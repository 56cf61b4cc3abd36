"""From a checked corpus to classifiers."""

import dataclasses
import functools
import hashlib
import logging
from collections.abc import Sequence
from typing import Any

import keras

from keras_entail.data.corpus import Corpus
from keras_entail.data.pipelines import Examples, Feed, outputs_for
from keras_entail.errors import InputError
from keras_entail.evaluation.scores import evaluate
from keras_entail.models.blocks import Blueprint, Stages
from keras_entail.models.classifier import Classifier
from keras_entail.models.cpr import CPRFeature
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.registry import ModelSpec
from keras_entail.models.settings import TrainingSettings
from keras_entail.predictor import Predictor
from keras_entail.runs.folder import read_parser
from keras_entail.runs.writer import RunWriter
from trainers import encoding, loop, splits
from trainers.cross_fit import CrossFit
from trainers.recipe import Options, Recipe
from trainers.trainer import Learner, Trainer
from trainers.transfer import Origin, set_word_vectors
from trainers.words import Words

_LOG = logging.getLogger(__name__)
_SECOND_LEARNING_RATE = 1e-3


class ClassifierTrainer(Trainer):
    def __init__(
        self, recipe: Recipe, options: Options, corpus: Corpus, unlabelled: dict[str, int]
    ) -> None:
        super().__init__(recipe, options)
        self._corpus, self._labels, self._unlabelled = corpus, corpus.labels or (), unlabelled
        self._fingerprint = splits.fingerprint(corpus)
        self._origin = origin = None if recipe.init is None else Origin.at(recipe.init)
        if origin and origin.model.preprocessor.symbolic != corpus.symbolic:
            raise InputError(
                f"--init {recipe.init}: formulas and English cannot start from each other"
            )
        cpr = options.cpr
        self._cpr = CPRFeature.from_run(cpr) if cpr else origin and origin.model.preprocessor.cpr
        self._cross_fit = CrossFit.read(cpr) if cpr else None
        self._readers: dict[bool, tuple[dict[str, Any], Words]] = {}
        self._encoded: dict[tuple[Any, ...], tuple[Preprocessor, list[Examples]]] = {}

    def _reading(self, spec: ModelSpec) -> tuple[dict[str, Any], Words]:
        """Returns how the model's preprocessor reads a sentence, and the words that it finds."""
        corpus, trees = self._corpus, spec.cell is not None
        if trees not in self._readers:
            how: dict[str, Any] = {"trees": trees, "symbolic": corpus.symbolic}
            how["parser"] = self._parser(trees)
            pairs = [pair for part in corpus.train for pair in part]
            counts = encoding.count_tokens(Preprocessor(**how), pairs)
            english = not (corpus.generated or corpus.symbolic)
            file = self.options.vector_file(wanted=english and not self._origin)
            self._readers[trees] = how, Words(counts, file, self.options.seed, self._origin)
        return self._readers[trees]

    def _parser(self, trees: bool) -> keras.Model | None:
        if not trees or self._corpus.symbolic:
            if self.options.parser is not None:
                raise InputError("--parser is for tree models on English")
            return None
        if self._origin and self.options.parser is None:
            return self._origin.model.preprocessor.parser
        return read_parser(self.options.parser)

    def _examples(self, spec: ModelSpec) -> tuple[Preprocessor, list[Examples]]:
        """Returns the preprocessor, and what it makes of each training file and then of dev."""
        how, words = self._reading(spec)
        key = (how["trees"], words.vocabulary(spec.settings).words)
        if key not in self._encoded:
            preprocessor = Preprocessor(key[1], **how, cpr=self._cpr)
            parts = [*self._corpus.train, self._corpus.dev]
            examples = encoding.encode(preprocessor, parts, self._labels, self._cross_fit)
            self._encoded[key] = preprocessor, examples
        return self._encoded[key]

    def _sources(self, spec: ModelSpec) -> dict[str, Any]:
        how, words = self._reading(spec)
        weights = self.options.train_weights
        return {
            "data": self._fingerprint,
            **words.vocabulary(spec.settings).record(),
            "labels": self._labels,
            "train_weights": weights and list(map(float, weights)),
            "init": self._origin and {"sha256": self._origin.sha256},
            "parser": how["parser"] and {"sha256": _digest(how["parser"])},
            "cpr": self._cpr
            and {"sha256": _digest(self._cpr), "cross_fitted": self._cross_fit is not None},
        }

    def learner(self, spec: ModelSpec) -> Learner:
        vocabulary, cpr = self._reading(spec)[1].vocabulary(spec.settings), bool(self._cpr)
        _, parts = self._examples(spec)
        keras.utils.set_random_seed(self.options.seed)
        whole = Blueprint.of(vocabulary, spec.settings, len(self._labels))
        whole = dataclasses.replace(whole, cpr=cpr)
        staged = spec.second_stage and (cpr or spec.values["second_stage"])
        build = functools.partial(spec.build, dataclasses.replace(whole, cpr=cpr and not staged))
        network = build()
        if self._origin:
            set_word_vectors(network, vocabulary)
            self._origin.copy_weights(network, self._labels)

        def fit(run: RunWriter, callbacks: Sequence[Any]) -> loop.Course:
            rows = sum(map(len, parts[:-1]))
            _LOG.info("Training %s on %s pairs of %s", spec.name, f"{rows:,}", self._corpus.name)
            stage = loop.Stage(network, self._feed(spec, network, parts), spec.training, build)
            return loop.fit(stage, self.devices, run, callbacks)

        first = Learner(network, fit)
        return self._with_second_stage(spec, first, whole) if staged else first

    def _with_second_stage(self, spec: ModelSpec, first: Learner, blueprint: Blueprint) -> Learner:
        """Runs the trained first stage once, and trains a head on what it gives."""

        def build() -> Stages:
            return spec.build_second_stage(first.network, blueprint)

        def fit(run: RunWriter, callbacks: Sequence[Any]) -> loop.Course:
            course = first.fit(run, ())
            _LOG.info("Training the second stage")
            parts = [
                Examples({**p.features, "features": outputs_for(stages.frozen, p)}, p.targets)
                for p in self._examples(spec)[1]
            ]
            settings = TrainingSettings(
                epochs=spec.values["second_epochs"], learning_rate=_SECOND_LEARNING_RATE
            )
            feed = self._feed(spec, stages.head, parts)
            stage = loop.Stage(stages.head, feed, settings, lambda: build().head, name="second")
            return {**loop.fit(stage, self.devices, run, callbacks), "first_stage": course}

        stages = build()
        return Learner(stages.whole, fit)

    def _feed(self, spec: ModelSpec, network: keras.Model, parts: Sequence[Examples]) -> Feed:
        *train, dev = (part.only(network.input) for part in parts)
        options = self.options
        return Feed.of(train, dev, spec.training.batch_size, options.seed, options.train_weights)

    def _finish(
        self, spec: ModelSpec, network: keras.Model, run: RunWriter
    ) -> tuple[Predictor[Any], dict[str, Any]]:
        corpus, words = self._corpus, self._reading(spec)[1]
        preprocessor, (*train, _) = self._examples(spec)
        predictor: Predictor[Any] = Predictor(Classifier(preprocessor, network, self._labels))
        metrics: dict[str, Any] = {"corpus": corpus.name, "generated": corpus.generated}
        for split, pairs in {"dev": corpus.dev, "test": corpus.test}.items():
            if pairs:
                metrics[split] = evaluate(predictor, pairs, breakdown=corpus.breakdown)
                metrics[split]["no_gold_label"] = self._unlabelled[split]
        coverage = words.vocabulary(spec.settings).coverage
        return predictor, metrics | {
            "train": {"rows": sum(map(len, train)), "no_gold_label": self._unlabelled["train"]},
            "vectors": words.file and {"file": words.file.name, "coverage": coverage},
        }


def _digest(model: keras.layers.Layer) -> str:
    return hashlib.sha256(b"".join(weight.tobytes() for weight in model.get_weights())).hexdigest()
