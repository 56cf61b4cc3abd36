"""Training the parser, on the loop and the run folder that classifiers use."""

import functools
import logging
import random
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.assembly import encoding
from keras_entail.corpora.corpus import Corpus
from keras_entail.errors import InputError
from keras_entail.evaluation.brackets import GoldTree, as_ragged, bracket_scores, gold_trees
from keras_entail.models.blocks import Blueprint
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.specs import ModelSpec
from keras_entail.parsers.constituency import Parser, compact
from keras_entail.pipelines.feeds import Examples, Feed
from keras_entail.prediction.parsing import TextParser
from keras_entail.runs.writer import RunWriter
from keras_entail.text.lookup import word_ids, word_lookup
from keras_entail.text.vocabulary import WordCounts
from keras_entail.trees.gaps import rivals
from trainers.engine import loop
from trainers.engine.steps import Objective
from trainers.jobs import splits
from trainers.jobs.job import Job
from trainers.kinds.trainer import Estimator, Evaluation, Trainer
from trainers.starts.choice import Starts
from trainers.starts.start import TrainingText

_LOG = logging.getLogger(__name__)


class ParserTrainer(Trainer):
    def __init__(self, job: Job, corpus: Corpus) -> None:
        super().__init__(job)
        self._corpus, self._fingerprint = corpus, splits.fingerprint(corpus)
        self._train, self._dev, self._test = _sentences(corpus)
        self._starts = Starts(job, TrainingText(self._count_words, corpus.generated))
        self._encoded: dict[tuple[str, ...], list[Examples]] = {}

    def _count_words(self, reader: Preprocessor) -> WordCounts:
        # Words of the unparsed rows count too: the parser will be asked about rows like them.
        counts = encoding.count_tokens(reader, [p for part in self._corpus.train for p in part])
        counts.update(token for tree in self._train for token in tree.tokens)
        return counts

    def _sources(self, spec: ModelSpec) -> dict[str, Any]:
        return {"data": self._fingerprint, **self._starts[spec].vocabulary(spec.settings).record()}

    def estimator(self, spec: ModelSpec) -> Estimator:
        vocabulary = self._starts[spec].vocabulary(spec.settings)
        if vocabulary.words not in self._encoded:
            lookup = word_lookup(vocabulary.words)
            self._encoded[vocabulary.words] = [
                _examples(lookup, self._train),
                _examples(lookup, self._dev),
            ]
        train, dev = self._encoded[vocabulary.words]
        keras.utils.set_random_seed(self.job.seed)
        build = functools.partial(spec.build, Blueprint.of(vocabulary, spec.settings, classes=0))
        network = build()

        def fit(run: RunWriter, callbacks: Sequence[Any]) -> loop.History:
            name = self._corpus.name
            _LOG.info("Training the parser on %s sentences of %s", f"{len(train):,}", name)
            objective = Objective(split_loss, [functools.partial(SplitAccuracy, name="accuracy")])
            feed = Feed.of([train], dev, spec.training.batch_size, self.job.seed)
            stage = loop.Stage(network, feed, spec.training, build, objective)
            return loop.fit(stage, self.devices, run, callbacks)

        return Estimator(network, fit)

    def _finish(self, spec: ModelSpec, network: keras.Model, run: RunWriter) -> Evaluation:
        parser = Parser(self._starts[spec].vocabulary(spec.settings).words, compact(network))
        scored = {"dev": self._dev, "test": self._test}
        return Evaluation(
            TextParser(parser),
            {
                "corpus": self._corpus.name,
                "generated": self._corpus.generated,
                **{
                    split: bracket_scores(parser, trees) for split, trees in scored.items() if trees
                },
                "train_sentences": len(self._train),
            },
        )


def _sentences(corpus: Corpus) -> tuple[list[GoldTree], list[GoldTree], list[GoldTree]]:
    train = gold_trees(pair for part in corpus.train for pair in part)
    dev, test = gold_trees(corpus.dev), gold_trees(corpus.test)
    if not dev:
        random.Random(0).shuffle(train)
        cut = len(train) // 10 + 1
        dev, train = train[:cut], train[cut:]
    if not train:
        raise InputError(
            f"{corpus.name}: too few training rows have a binary parse; a parse's column is "
            "premise_parse or hypothesis_parse, or is named with --columns"
        )
    return train, dev, test


def _examples(lookup: keras.layers.Layer, trees: Sequence[GoldTree]) -> Examples:
    tokens = as_ragged([tree.tokens for tree in trees], tf.string)
    ranks = as_ragged([(*tree.ranks, -1) for tree in trees], tf.int32)
    return Examples({"ids": word_ids(lookup, tokens)}, ranks)


def _within_spans(ranks: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns `[batch, gap, other gap]` scores, very low outside the span, and the real gaps."""
    ranks = tf.cast(ranks, tf.int32)
    return tf.where(rivals(ranks), scores[:, None, :], -1e9), tf.cast(ranks >= 0, scores.dtype)


def split_loss(ranks: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
    """The cross-entropy of each gold split among the gaps of its span, summed over a sentence."""
    candidates, real = _within_spans(ranks, scores)
    return tf.reduce_sum((tf.reduce_logsumexp(candidates, axis=2) - scores) * real, axis=1)


class SplitAccuracy(keras.metrics.Mean):
    """The share of gold spans whose best gap is the gold one."""

    def update_state(self, ranks: Any, scores: Any, sample_weight: Any = None) -> None:
        candidates, real = _within_spans(ranks, scores)
        right = scores >= tf.reduce_max(candidates, axis=2)
        super().update_state(tf.reshape(tf.cast(right, real.dtype), [-1]), tf.reshape(real, [-1]))
