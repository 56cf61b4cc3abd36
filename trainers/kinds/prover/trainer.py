"""Training the dependency parser of natural logic, which is saved with the lexicon."""

import collections
import dataclasses
import functools
import hashlib
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_entail.english.syntax import Role, Tag, Word
from keras_entail.english.wordnet import WordNet
from keras_entail.models.blocks import Blueprint
from keras_entail.models.specs import ModelSpec
from keras_entail.parsers.dependency import (
    DependencyParser,
    compact,
    parser_ids,
    split_scores,
)
from keras_entail.pipelines.feeds import Examples, Feed
from keras_entail.prover.lexicon.building import from_wordnet
from keras_entail.prover.lexicon.tables import Lexicon
from keras_entail.prover.parts import ProverParts
from keras_entail.runs.writer import RunWriter
from keras_entail.text.lookup import word_lookup
from keras_entail.text.tokenizer import normalize_leaves
from keras_entail.text.vocabulary import WordCounts
from trainers.engine import loop
from trainers.engine.steps import Objective
from trainers.jobs.job import Job
from trainers.kinds.prover.sentences import Grammar
from trainers.kinds.trainer import Estimator, Evaluation, Trainer
from trainers.starts.choice import Starts
from trainers.starts.start import TrainingText

_LOG = logging.getLogger(__name__)
_LABELS = len(Role) * len(Tag)  # a word's target is its head, role and tag in one number
_GENERATED_FOR_DEV = 500

Sentences = Sequence[Sequence[Word]]


@dataclasses.dataclass
class _Built:
    model: ProverParts
    config: dict[str, Any] | None = None


class ProverTrainer(Trainer):
    """Learns from a treebank's `train` sentences, and from generated ones."""

    def __init__(self, job: Job, name: str, splits: Mapping[str, Sentences], net: WordNet) -> None:
        super().__init__(job)
        self._name, self._splits, self._net = name, splits, net
        self._starts = Starts(job, TrainingText(lambda _: _count_words(splits["train"])))

    def _sources(self, spec: ModelSpec) -> dict[str, Any]:
        data = {
            split: {"rows": len(rows), "sha256": hashlib.sha256(repr(rows).encode()).hexdigest()}
            for split, rows in self._splits.items()
        }
        return {"data": data, **self._starts[spec].vocabulary(spec.settings).record()}

    def _grammar(self, spec: ModelSpec) -> tuple[Sentences, Grammar]:
        """Returns generated sentences for dev, and the grammar that goes on after them."""
        words = self._starts[spec].vocabulary(spec.settings).words
        grammar = Grammar(self._net, set(words), self.job.seed)
        return grammar.sentences(_GENERATED_FOR_DEV), grammar

    def estimator(self, spec: ModelSpec) -> Estimator:
        vocabulary = self._starts[spec].vocabulary(spec.settings)
        generated = self._grammar(spec)[1].sentences(spec.values["generated"])
        encode = functools.partial(_examples, word_lookup(vocabulary.words))
        *train, dev = map(encode, (self._splits["train"], generated, self._splits["dev"]))
        keras.utils.set_random_seed(self.job.seed)
        build = functools.partial(spec.build, Blueprint.of(vocabulary, spec.settings, classes=0))
        network, share = build(), spec.values["generated_share"]

        def fit(run: RunWriter, callbacks: Sequence[Any]) -> loop.History:
            _LOG.info("Training the dependency parser on %s and generated sentences", self._name)
            objective = Objective(_loss, [functools.partial(_AttachmentAccuracy, name="accuracy")])
            feed = Feed.of(train, dev, spec.training.batch_size, self.job.seed, [1 - share, share])
            stage = loop.Stage(network, feed, spec.training, build, objective)
            return loop.fit(stage, self.devices, run, callbacks)

        return Estimator(network, fit)

    def _finish(self, spec: ModelSpec, network: keras.Model, run: RunWriter) -> Evaluation:
        words = self._starts[spec].vocabulary(spec.settings).words
        parser = DependencyParser(words, compact(network))
        scored = {**self._splits, "dev_generated": self._grammar(spec)[0]}
        scores = {
            split: _scores(parser, rows) for split, rows in scored.items() if split != "train"
        }
        parts = ProverParts(parser, Lexicon.of(from_wordnet(self._net)))
        return Evaluation(_Built(parts), {"corpus": self._name, "generated": False, **scores})


def _count_words(sentences: Sentences) -> WordCounts:
    """Leaves out the rare words, which teach the parser what to do with new ones."""
    counts = WordCounts()
    for tokens, copies in collections.Counter(map(tuple, _tokens(sentences).to_list())).items():
        counts.add(list(map(bytes.decode, tokens)), copies)
    for word in [word for word, count in counts.items() if count == 1]:
        del counts[word]
    return counts


def _tokens(sentences: Sentences) -> tf.RaggedTensor:
    forms = normalize_leaves(tf.constant([word.form for words in sentences for word in words]))
    return tf.RaggedTensor.from_row_lengths(forms, list(map(len, sentences)))


def _examples(lookup: keras.layers.Layer, sentences: Sentences) -> Examples:
    tokens = _tokens(sentences)
    targets = [
        ((word.head or place) - 1) * _LABELS + word.role * len(Tag) + word.tag
        for words in sentences
        for place, word in enumerate(words, 1)
    ]
    ids = tokens.with_values(parser_ids(lookup, tokens.values))
    return Examples({"ids": ids}, tokens.with_values(tf.constant(targets)))


def _gold(targets: tf.Tensor) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Returns the heads, roles and tags, and a weight of 1 for each word that is not padding."""
    real, targets = tf.cast(targets >= 0, tf.float32), tf.maximum(tf.cast(targets, tf.int32), 0)
    return [targets // _LABELS, targets % _LABELS // len(Tag), targets % len(Tag)], real


def _loss(targets: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
    gold, real = _gold(targets)
    losses = map(tf.nn.sparse_softmax_cross_entropy_with_logits, gold, split_scores(scores))
    return tf.reduce_sum(tf.add_n(list(losses)) * real, axis=1)


class _AttachmentAccuracy(keras.metrics.Mean):
    """The share of words whose best head and role are both the gold ones."""

    def update_state(self, targets: Any, scores: Any, sample_weight: Any = None) -> None:
        (heads, roles, _), real = _gold(targets)
        best = [tf.argmax(part, axis=2, output_type=tf.int32) for part in split_scores(scores)]
        right = tf.cast((best[0] == heads) & (best[1] == roles), tf.float32)
        super().update_state(tf.reshape(right, [-1]), tf.reshape(real, [-1]))


def _scores(parser: DependencyParser, sentences: Sentences) -> dict[str, float]:
    tokens = _tokens(sentences).to_tensor()
    found = np.stack(tf.function(parser, autograph=False)(tokens), axis=-1)[tokens.numpy() != b""]
    right = found == np.array([word[1:] for words in sentences for word in words])
    return {
        "sentences": len(sentences),
        "heads": float(right[:, 0].mean()),
        "heads_and_roles": float(right[:, :2].all(axis=1).mean()),
        "tags": float(right[:, 2].mean()),
    }
