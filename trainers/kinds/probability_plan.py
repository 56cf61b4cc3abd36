"""Which pairs train, choose and test a probability model, and the batches of them."""

import logging
from collections.abc import Sequence
from typing import cast

import numpy as np
import tensorflow as tf

from keras_entail.data.pairs import UNUSABLE, Pair
from keras_entail.data.phrase_pairs import PhrasePairs
from keras_entail.denotation import batches
from keras_entail.denotation.selection import DEV, TEST, TRAIN, Selection, evaluation_pairs, pools
from keras_entail.denotation.sentences import as_probabilities, boosted
from keras_entail.errors import InputError
from keras_entail.models.preprocessor import Preprocessor
from keras_entail.models.settings import ProbabilitySettings
from keras_entail.models.specs import ModelSpec
from keras_entail.pipelines.feeds import Feed, map_strings
from keras_entail.text.lookup import word_ids
from trainers.jobs.probability_data import ProbabilityData

_LOG = logging.getLogger(__name__)

_OUT = TEST + 1  # the pool of phrases that are held out or cannot be read
_PAIRS_FOR_EACH_EPOCH = 20_000  # of dev; the kept epoch is then scored on all


class Plan:
    """All texts, encoded once in one table, and each one's pool."""

    def __init__(
        self, data: ProbabilityData, preprocessor: Preprocessor, scored_pairs: int
    ) -> None:
        self._data, self.preprocessor, self._scored_pairs = data, preprocessor, scored_pairs
        self.sentences: list[Pair] = []
        self._listed = dict(data.files)
        if data.sentences:
            self.sentences = [pair for part in data.sentences.train for pair in part]
            self._listed["sentences"] = as_probabilities(self.sentences)
            self._listed["dev_sentences"] = as_probabilities(
                data.sentences.dev, 2 * len(self.sentences)
            )
        groups = {"graph": data.graph.phrases if data.graph else []}
        groups |= {name: pairs.phrases for name, pairs in self._listed.items()}
        ends = np.cumsum([len(texts) for texts in groups.values()]).tolist()
        self._rows = {
            n: slice(e - len(t), e) for (n, t), e in zip(groups.items(), ends, strict=True)
        }
        ids, keys, self._valid = _encode(
            preprocessor, [t for texts in groups.values() for t in texts]
        )
        self._texts = batches.Texts(ids)
        # By what the model sees, so that another spelling of a held-out phrase stays out too.
        self._free = self._valid & ~np.isin(keys, keys[self._rows.get("held_out", slice(0))])
        self._pools = np.where(self._free[self._rows["graph"]], pools(groups["graph"]), _OUT)
        if "train" in data.files and "dev" not in data.files and not data.graph:
            self._set_dev_aside()
        self._dev = self._usable("dev") if "dev" in self._listed else self._sample(DEV)

    def _set_dev_aside(self) -> None:
        pairs = self._listed["train"]
        # Not the graph's dev pool, of which a file from `trainers.graph` has no phrase.
        aside = pools([f"{phrase}\t" for phrase in pairs.phrases]) == DEV
        aside = aside[pairs.x] | aside[pairs.y]
        self._listed |= {"train": pairs.select(~aside), "dev": pairs.select(aside)}
        self._rows["dev"] = self._rows["train"]
        _LOG.info("No dev file: %d training pairs are set aside, by their phrases", aside.sum())

    def _usable(self, name: str, rows: np.ndarray | None = None) -> tuple[PhrasePairs, int]:
        """Returns a group's pairs that may be learned or tuned on, and where its texts start."""
        pairs = self._listed[name] if rows is None else self._listed[name].select(rows)
        valid, free = self._valid[self._rows[name]], self._free[self._rows[name]]
        if skipped := np.count_nonzero(~(valid[pairs.x] & valid[pairs.y])):
            _LOG.warning("Skipped %d pairs of %s in which %s", skipped, name, UNUSABLE)
        pairs = pairs.select(free[pairs.x] & free[pairs.y])
        if not len(pairs):
            raise InputError(f"no pair of {name} is left that can be read and is not held out")
        return pairs, self._rows[name].start

    def _sample(self, pool: int, *, unseen: bool = False) -> tuple[PhrasePairs, int]:
        assert self._data.graph
        rows = self._scored_pairs
        pairs = evaluation_pairs(self._data.graph, self._pools, pool, rows, unseen=unseen)
        if pool == DEV and not unseen and not len(pairs):
            raise InputError("the graph is too small to set dev pairs aside; give --dev FILE")
        return pairs, 0

    def feed(self, spec: ModelSpec, seed: int, sentences: np.ndarray | None = None) -> Feed:
        """Returns a model's batches; of the sentence pairs, with those marked only."""
        settings, phrases = cast(ProbabilitySettings, spec.settings), spec.training.batch_size
        listed: list[tuple[PhrasePairs, int, float]] = []
        dev: list[tuple[PhrasePairs, int, float]] = []
        share = 1 - settings.sentence_share if self.sentences else 1
        if self.sentences:
            own = self._usable("sentences", sentences), self._usable("dev_sentences")
            for group, (pairs, first) in zip((listed, dev), own, strict=True):
                group.append((boosted(pairs, settings.entailment_boost), first, 1 - share))
        if "train" in self._listed:
            share /= 2 if self._data.graph else 1
            listed.append((*self._usable("train"), share))
        dev.append((*self._dev, 1 - sum(weight for _, _, weight in dev)))
        sizes = (-(-len(pairs) // settings.pair_batch_size) for pairs, _, _ in listed)
        steps = max(sizes, default=settings.steps)
        sources = [batches.listed_source(*part, steps, seed) for part in listed if part[2]]
        if self.sentences and (more := settings.unrelated_share * settings.sentence_share):
            sources.append(batches.unrelated_source(sources[0], self._texts, more))
        if self._data.graph:
            selection = Selection(self._data.graph, self._pools == TRAIN)
            sources += batches.graph_sources(selection, phrases, settings.ancestor_share, share)
        rng = np.random.default_rng(0)
        if not any(len(source.draw(0, 0, rng).pairs) for source in sources for _ in range(20)):
            raise InputError("the graph has no pairs to train on: too few phrases have 2 images")
        dev = [(p.select(rng.permutation(len(p))[:_PAIRS_FOR_EACH_EPOCH]), f, s) for p, f, s in dev]
        return batches.feed(self._texts, sources, dev, steps, seed)

    def scored(self) -> dict[str, PhrasePairs]:
        """Returns the probability pairs of each split that the finished model is scored on."""
        found = {"dev": self._dev[0]}
        if self._data.graph:
            found["dev_unseen_pairs"] = self._sample(DEV, unseen=True)[0]
        if "test" in self._listed:
            found["test"] = self._listed["test"]
        elif self._data.graph:
            found["test"] = self._sample(TEST)[0]
            found["test_unseen_pairs"] = self._sample(TEST, unseen=True)[0]
            found["test_unseen_words"] = self._unseen_words()
        if "held_out" in self._listed:
            found["test_held_out"] = self._listed["held_out"]
        return {name: pairs.compact() for name, pairs in found.items() if len(pairs)}

    def _unseen_words(self) -> PhrasePairs:
        """Samples the test pairs with a word that no training phrase of the graph has."""
        graph = self._data.graph
        assert graph
        trained = np.flatnonzero((self._pools == TRAIN) & (graph.counts >= 2)).tolist()
        seen = {word for row in trained for word in graph.phrases[row].split()}
        marked = np.zeros(len(graph), bool)
        for row in np.flatnonzero(self._pools == TEST).tolist():
            marked[row] = not seen.issuperset(graph.phrases[row].split())
        selection = Selection(graph, self._pools <= TEST)
        return selection.sample(self._scored_pairs, np.random.default_rng(0), marked)


def _encode(
    preprocessor: Preprocessor, texts: Sequence[str]
) -> tuple[tf.RaggedTensor, np.ndarray, np.ndarray]:
    """Returns each text's ids, a hash of its normal form, and whether it can be read."""

    def encode(strings: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor, tf.Tensor]:
        tokens, _, valid = preprocessor.read(strings)
        text = tf.strings.reduce_join(tokens, axis=1, separator=" ")
        keys = tf.strings.to_hash_bucket_fast(text, 2**62)
        return word_ids(preprocessor.lookup, tokens), keys, valid

    ids, keys, valid = zip(*map_strings(encode, texts), strict=True)
    return tf.concat(ids, axis=0), np.concatenate(keys), np.concatenate(valid)
