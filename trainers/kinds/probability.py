"""From a graph, probability pairs and sentences to probability models."""

import collections
import itertools
import logging
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from keras_entail import losses, metrics
from keras_entail.errors import InputError
from keras_entail.evaluation.probabilities import score_labels, score_phrases
from keras_entail.models.blocks import Blueprint
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.probability_model import ProbabilityModel
from keras_entail.models.specs import ModelSpec
from keras_entail.networks.probability import over_blocks
from keras_entail.pipelines.counting import count_in_texts
from keras_entail.pipelines.feeds import Feed
from keras_entail.prediction.answers import Probabilities
from keras_entail.prediction.predictor import Predictor
from keras_entail.runs.cross_fit import CrossFit, folds_of
from keras_entail.runs.writer import RunWriter
from keras_entail.text.forms import learn_spelling
from keras_entail.text.normalizer import PhraseNormalizer
from keras_entail.text.vocabulary import LEAST_SENTENCES, Vocabulary, WordCounts
from trainers.engine import loop
from trainers.engine.steps import Objective
from trainers.jobs.job import Job
from trainers.jobs.probability_data import ProbabilityData
from trainers.kinds.probability_plan import Plan
from trainers.kinds.trainer import Estimator, Evaluation, Trainer
from trainers.starts.choice import Starts
from trainers.starts.start import TrainingText

_LOG = logging.getLogger(__name__)


class ProbabilityTrainer(Trainer):
    objective = ("val_kl", "min")

    def __init__(self, job: Job, data: ProbabilityData) -> None:
        super().__init__(job)
        self._data, self._fingerprint = data, data.fingerprint()
        self._phrases = [*(data.graph.phrases if data.graph else ())]
        self._phrases += data.files["train"].phrases if "train" in data.files else ()
        self._starts = Starts(job, TrainingText(self._count_words, data.generated))
        self._readers: dict[int, tuple[set[str], Preprocessor]] = {}
        self._plans: dict[tuple[int, int], Plan] = {}

    def _count_words(self, reader: Preprocessor) -> WordCounts:
        sentences = self._data.sentences
        pairs = [pair for part in sentences.train for pair in part] if sentences else []
        words = collections.Counter(word for phrase in self._phrases for word in phrase.split())
        texts = [*words, *(text for pair in pairs for text in (pair.premise, pair.hypothesis))]
        counts = count_in_texts(reader, texts)
        counts.sentences.subtract(words.keys())  # each was counted as a sentence of its own
        counts.sentences.update({word: len(own) for word, own in self._sources_of_words().items()})
        if reader.normalizer is None:
            counts.update({word: count for word, count in words.items() if word in counts})
        return counts

    def _sources_of_words(self) -> dict[str, set[int | str]]:
        """Returns some of each word's images, or phrases in files. A caption has many phrases."""
        found: dict[str, set[int | str]] = collections.defaultdict(set)
        graph, files = self._data.graph, self._data.files
        if graph:
            starts, images = graph.matrix.indptr.tolist(), graph.matrix.indices
            for phrase, span in zip(graph.phrases, itertools.pairwise(starts), strict=True):
                for word in phrase.split():
                    if len(found[word]) < LEAST_SENTENCES:
                        found[word].update(images[slice(*span)][:LEAST_SENTENCES].tolist())
        for phrase in files["train"].phrases if "train" in files else ():
            for word in phrase.split():
                found[word].add(phrase)
        return found

    def _reading(self, spec: ModelSpec) -> tuple[Vocabulary, Preprocessor]:
        """Returns the words that are left after normalisation, and what does that."""
        start, size = self._starts[spec], spec.values["vocabulary_size"]
        vocabulary = start.vocabulary(spec.settings)
        if size not in self._readers:
            unused: set[str] = set()
            if (normalizer := start.reader.get("normalizer")) is None:
                lemmas = self._data.graph.lemmas if self._data.graph else {}
                spelling = learn_spelling(self._phrases, lemmas, set(vocabulary.words))
                unused = spelling.forms.keys() - spelling.forms.values()
                normalizer = PhraseNormalizer(**vars(spelling))
            words = vocabulary.without(unused).words
            self._readers[size] = unused, Preprocessor(words, normalizer=normalizer)
        unused, preprocessor = self._readers[size]
        return vocabulary.without(unused), preprocessor

    def _plan(self, spec: ModelSpec) -> Plan:
        key = spec.values["vocabulary_size"], spec.values["scored_pairs"]
        if key not in self._plans:
            self._plans[key] = Plan(self._data, self._reading(spec)[1], key[1])
        return self._plans[key]

    def _sources(self, spec: ModelSpec) -> dict[str, Any]:
        return {
            "data": {**self._fingerprint, "cross_fitted": bool(spec.values["cross_fit"])},
            **self._starts[spec].record(spec.settings),
            **self._reading(spec)[0].record(),
        }

    def estimator(self, spec: ModelSpec) -> Estimator:
        folds = spec.values["cross_fit"]
        if folds == 1 or (folds and not self._data.sentences):
            raise InputError(
                "setting cross_fit takes 2 or more folds, and needs labelled sentences"
            )
        if spec.training.batch_size < 2 and self._data.graph:
            raise InputError(
                "--batch-size is the phrases in a block of pairs, and must be at least 2"
            )
        self._fold_feeds(spec)  # for their errors, which should not wait for the training
        return self._estimator(spec, self._plan(spec).feed(spec, self.job.seed))

    def _fold_feeds(self, spec: ModelSpec) -> list[tuple[np.ndarray, Feed]]:
        """Returns each fold's sentence pairs, and the batches without them."""
        plan, count = self._plan(spec), spec.values["cross_fit"]
        folds = (folds_of(plan.sentences, count) == fold for fold in range(count))
        return [(rows, plan.feed(spec, self.job.seed, ~rows)) for rows in folds]

    def _estimator(self, spec: ModelSpec, feed: Feed, fold: str = "") -> Estimator:
        blueprint = Blueprint.of(self._reading(spec)[0], spec.settings, classes=0)
        keras.utils.set_random_seed(self.job.seed)
        network = spec.build(blueprint)
        self._starts[spec].initialize(network, blueprint)

        def rebuild() -> keras.Model:
            return over_blocks(spec.build(blueprint))

        def fit(run: RunWriter, callbacks: Sequence[Any]) -> loop.History:
            name = self._data.name
            _LOG.info("Training %s on %s%s", spec.name, name, fold and f", without {fold}")
            objective = Objective(losses.BernoulliKL(None), [_ConditionalKL, _ConditionalR, _Pairs])
            stage = loop.Stage(over_blocks(network), feed, spec.training, rebuild, objective, fold)
            return loop.fit(stage, self.devices, run, callbacks)

        return Estimator(network, fit)

    def _finish(self, spec: ModelSpec, network: keras.Model, run: RunWriter) -> Evaluation:
        data, plan = self._data, self._plan(spec)
        saved = ProbabilityModel(plan.preprocessor, network, traits=spec.traits)
        model: Predictor[Probabilities] = Predictor(saved)
        if spec.values["cross_fit"]:
            self._cross_fit(spec, run).write(run.checkpoint)
        results: dict[str, Any] = {"corpus": data.name, "generated": data.generated}
        results |= {name: score_phrases(model, pairs) for name, pairs in plan.scored().items()}
        for split in ("dev", "test") if data.sentences else ():
            if rows := getattr(data.sentences, split):
                results[f"{split}_sentences"] = score_labels(model, rows)
        return Evaluation(model, results)

    def _cross_fit(self, spec: ModelSpec, run: RunWriter) -> CrossFit:
        plan = self._plan(spec)
        out_of_fold = np.zeros(len(plan.sentences))
        for number, (rows, feed) in enumerate(self._fold_feeds(spec), 1):
            estimator = self._estimator(spec, feed, f"fold_{number}")
            estimator.fit(run, ())
            model: Predictor[Any] = Predictor(
                ProbabilityModel(plan.preprocessor, estimator.network, traits=spec.traits)
            )
            pairs = [plan.sentences[row] for row in np.flatnonzero(rows)]
            answers = model.predict(*plan.preprocessor.texts(pairs))
            out_of_fold[rows] = [answer.p_hypothesis_given_premise for answer in answers]
        return CrossFit.of(plan.sentences, out_of_fold)


class _Pairs(keras.metrics.Sum):
    def __init__(self) -> None:
        super().__init__(name="pairs")

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        super().update_state(keras.ops.sign(sample_weight))


class _OfConditional(keras.metrics.Metric):
    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        super().update_state(y_true[:, -1], y_pred[:, -1], sample_weight)


class _ConditionalKL(_OfConditional, metrics.BernoulliKL):
    pass


class _ConditionalR(_OfConditional, metrics.PearsonCorrelation):
    pass
