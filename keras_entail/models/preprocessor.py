"""Strings to numbers: the same ops in training and in the export."""

import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_entail.data.pairs import Pair
from keras_entail.data.parses import is_parse_of
from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.internals import freeze, take_strings
from keras_entail.models.features import FrozenFeature, Provided, Sentences, tensor_specs
from keras_entail.pipelines.counting import count_in_texts, texts_in
from keras_entail.pipelines.padding import SIDES, Features, pad_features
from keras_entail.text.lookup import known_words, word_ids, word_lookup
from keras_entail.text.normalizer import PhraseNormalizer
from keras_entail.text.tokenizer import MAX_TOKENS, normalize_leaves, sanitize, tokenize
from keras_entail.text.vectors import locate_vectors
from keras_entail.text.vocabulary import FIRST_WORD_ID, learn_vocabulary
from keras_entail.trees import treebank
from keras_entail.trees.brackets import is_tree, read_brackets
from keras_entail.trees.forest import SHIFT

_STAND_IN = "."
_BLANK = r"[\pZ\p{Cc}\p{Cf}]*"
_PARTS = ("parser", "normalizer", "subwords")


@keras.saving.register_keras_serializable(package="keras_entail")
class Preprocessor(keras.layers.Layer):
    """Turns raw sentence pairs into a network's inputs.

    It splits each sentence into lower-case tokens and looks up their ids: `ids =
    lookup(tokenize(sentence))`. The same layer runs in training and in the export, so the two
    cannot drift.

    It takes strings, so it runs on the host: in a `tf.data` map, or in a model
    that XLA does not compile. A sentence that is empty or has over 512 tokens is
    replaced by a one-word stand-in; `encode` says which rows those are.

    Args:
        words: The known words. Id 0 is padding, unknown words are hashed over
            ids 1 to 512, and these words follow.
        trees: Whether to give transitions too. A string is then a tree if the whole of
            it is one binary bracketing with spaces around the brackets. Any other is text.
        symbolic: Whether the strings are formulas: split at spaces, and not normalised.
        parser: Gives text its trees. `"built-in"` is the one that the package has. Without one,
            text of several words cannot be used.
        normalizer: For a probability model, turns tokens into the words of its phrases.
        cpr: A `CPRFeature`; short for making it the first of `features`.
        subwords: A transformer's own tokenizer, which takes the place of ours and of `words`.
        features: Frozen features, each of which adds named tensors that it computes from the
            strings, as `CPRFeature` adds `cpr`.

    Call arguments:
        inputs: `{"premise": ..., "hypothesis": ...}` or a tuple of the two,
            strings of shape `[batch]`.

    Returns:
        `premise_ids` and `hypothesis_ids`, int32 `[batch, words]`, padded with 0. With
        `trees`, also `premise_transitions` and `hypothesis_transitions`, padded with -1. Then
        the tensors of the `features`.

    Example:

    >>> preprocessor = Preprocessor(["a", "dog"])
    >>> preprocessor((["A dog", "dog"], ["a", "a"]))["premise_ids"].numpy().tolist()
    [[513, 514], [514, 0]]
    """

    def __init__(
        self,
        words: Sequence[str] = (),
        trees: bool = False,
        symbolic: bool = False,
        parser: keras.layers.Layer | str | None = None,
        normalizer: PhraseNormalizer | None = None,
        cpr: FrozenFeature | None = None,
        subwords: keras.layers.Layer | None = None,
        features: Sequence[FrozenFeature] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        take_strings(self)
        self.trees = trees
        self.symbolic = symbolic
        if isinstance(parser, str):  # parsers are built on this folder, so it is imported by name
            read = pkgutil.resolve_name("keras_entail.parsers.loading:read_parser")
            parser = read(None if parser == "built-in" else parser)
        self.parser: Any = parser
        if parser is not None:
            freeze(parser)
        self.normalizer = normalizer
        self.subwords = subwords
        self.lookup = word_lookup(words)
        self.features = [*([cpr] if cpr else []), *features]
        for feature in self.features:
            freeze(feature)  # with the layers that it has made since
        names = ["ids", "transitions", "valid", *(n for f in self.features for n in f.provides())]
        if len({*names}) < len(names) or len({f.key for f in self.features}) < len(self.features):
            raise ValueError(
                "Expected features with keys and tensors of different names. Received: "
                f"{[(feature.key, [*feature.provides()]) for feature in self.features]}"
            )
        self.built = True

    @property
    def reader(self) -> dict[str, Any]:
        """The arguments that say how it reads: all but `words` and the frozen features."""
        return {name: getattr(self, name) for name in ("trees", "symbolic", *_PARTS)}

    @property
    def cpr(self) -> FrozenFeature | None:
        """The `CPRFeature`, if any. Keras files keep its weights under this attribute's name."""
        return self.feature("cpr")

    def feature(self, key: str) -> FrozenFeature | None:
        """Returns the frozen feature with this key, if there is one."""
        return next((feature for feature in self.features if feature.key == key), None)

    def provides(self) -> Provided:
        """Declares the tensors of all frozen features."""
        return {name: kind for each in self.features for name, kind in each.provides().items()}

    def with_features(self, features: Sequence[FrozenFeature]) -> "Preprocessor":
        """Returns a copy that has these too. Each replaces any of the same key."""
        by_key = {feature.key: feature for feature in (*self.features, *features)}
        return Preprocessor(self.words, **self.reader, features=[*by_key.values()])

    @property
    def words(self) -> list[str]:
        return known_words(self.lookup)

    def vocabulary_size(self) -> int:
        """Returns the number of ids, with those for padding and for unknown words."""
        if self.subwords:
            raise ValueError(
                "Expected a preprocessor of words. This one has a checkpoint's subwords."
            )
        return FIRST_WORD_ID + len(self.words)

    def adapt(self, data: Any, vectors: PathLike | None = None, max_words: int = 50_000) -> None:
        """Learns the words of training text, in place of any that it had.

        A word is kept if three different sentences have it, or if it has a pretrained vector. The
        others are hashed, so that a name or a number of one row is not stored in the model.

        Args:
            data: A file of pairs, a DataFrame, `Pair`s or tuples; or sentences, in a list, an array
                or a `tf.data.Dataset`.
            vectors: A file of word vectors. Its first words fill the vocabulary up to `max_words`.
            max_words: The most words to keep.
        """
        file = None if vectors is None else locate_vectors(vectors)
        counts = count_in_texts(self, texts_in(data))
        if not (words := learn_vocabulary(counts, file, size=max_words, width=1, seed=0).words):
            raise InputError("adapt found no word that three different sentences have")
        self.lookup.set_vocabulary(list(words))

    def ids(self, sentences: tf.Tensor) -> tf.RaggedTensor:
        """Returns the ids of `[batch]` single sentences."""
        return self._sequences(sentences, parse=False)[0]["ids"]

    def call(self, inputs: Any) -> dict[str, tf.Tensor]:
        features, _ = self.encode(inputs)
        return pad_features(features)

    def texts(self, pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
        """Returns the strings to feed for `pairs`: for a tree model, their own parses if sound."""

        def text(sentence: str, parse: str | None) -> str:
            if self.subwords and sentence.startswith("( ") and treebank.is_binary(sentence):
                return " ".join(treebank.leaves(sentence))
            sound = self.trees and sentence and parse and treebank.is_binary(parse)
            return parse if parse and sound and is_parse_of(parse, sentence) else sentence

        return (
            [text(pair.premise, pair.premise_parse) for pair in pairs],
            [text(pair.hypothesis, pair.hypothesis_parse) for pair in pairs],
        )

    def encode(self, inputs: Any, unbounded: bool = False) -> tuple[Features, tf.Tensor]:
        """Returns the features before padding, and `[batch]` booleans for the usable rows.

        With `unbounded`, a sentence may have any number of subwords.
        """
        strings = _both_sides(inputs)
        both, tokens, valid = self._sequences(strings, unbounded=unbounded)
        batch = tf.size(strings) // 2
        features = {f"premise_{name}": rows[:batch] for name, rows in both.items()}
        features |= {f"hypothesis_{name}": rows[batch:] for name, rows in both.items()}
        sides = _as_sentences(strings, tokens, valid) if self.features else ()
        for feature in self.features:
            feature.require_weights()
            features |= _as_declared(feature, feature.compute(*sides))
        return features, valid[:batch] & valid[batch:]

    def sentences(self, inputs: Any) -> tuple[Sentences, Sentences, tf.Tensor]:
        """Returns both sides as the frozen features get them, and which rows are usable."""
        strings = _both_sides(inputs)
        _, tokens, valid = self._sequences(strings, parse=False)
        return *_as_sentences(strings, tokens, valid), tf.reduce_all(tf.reshape(valid, [2, -1]), 0)

    def _sequences(
        self, strings: tf.Tensor, parse: bool = True, unbounded: bool = False
    ) -> tuple[dict[str, tf.RaggedTensor], tf.RaggedTensor | None, tf.Tensor]:
        """Returns each sentence's inputs, its tokens if it is read as words, and if it is valid."""
        if self.subwords:
            text = sanitize(strings)
            ids = self.subwords(text)
            valid = _fits(ids, 2**31 if unbounded else MAX_TOKENS) & ~tf.strings.regex_full_match(
                text, _BLANK
            )
            return {"ids": _rows_or(ids, valid, [1])}, None, valid
        tokens, transitions, valid = self.read(strings, parse=parse)
        found = {"ids": word_ids(self.lookup, tokens)}
        return found | ({} if transitions is None else {"transitions": transitions}), tokens, valid

    def read(
        self, sentences: tf.Tensor, *, parse: bool = True
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor | None, tf.Tensor]:
        """Returns each sentence's tokens and tree, or the stand-in's, and whether they are its own.

        The tree is None without `trees`, or without `parse`, which saves the parser's time.
        """
        sentences = sanitize(sentences)
        if not self.trees:
            tokens = tf.strings.split(sentences) if self.symbolic else tokenize(sentences)
            valid = usable = _fits(tokens)
            if self.normalizer:  # which may leave nothing of a valid sentence, such as "The."
                tokens = self.normalizer(_rows_or(tokens, valid, []))
                usable = _fits(tokens)
            return _rows_or(tokens, usable, [_STAND_IN]), None, valid

        bracketed = is_tree(sentences)
        if not self.symbolic:  # English without brackets, such as "Hello!", needs tokenizing
            bracketed &= tf.strings.regex_full_match(sentences, r"(?s)\s*\(\s.*")
        tokens, transitions = read_brackets(tf.where(bracketed, sentences, ""))
        if not self.symbolic:
            words = tokenize(tf.where(bracketed, "", sentences))
            words = _rows_or(words, _fits(words, MAX_TOKENS if self.parser else 1), [])
            # Each row is empty in one of the two.
            tokens = tf.concat([tokens.with_values(normalize_leaves(tokens.values)), words], 1)
            if parse:
                parsed = self.parser(words) if self.parser else tf.zeros_like(words, tf.int32)
                transitions = tf.concat([transitions, parsed], axis=1)
        valid = _fits(tokens)
        tree = _rows_or(transitions, valid, [SHIFT]) if parse else None
        return _rows_or(tokens, valid, [_STAND_IN]), tree, valid

    def compute_output_spec(self, inputs: Any) -> dict[str, keras.KerasTensor]:
        shape = (_sides(inputs)[0].shape[0], None)
        names = ["ids", "transitions"] if self.trees else ["ids"]
        spec = {f"{s}_{name}": keras.KerasTensor(shape, "int32") for s in SIDES for name in names}
        return spec | tensor_specs(self.provides(), shape[0])

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "words": self.words,
            "trees": self.trees,
            "symbolic": self.symbolic,
            **{part: keras.saving.serialize_keras_object(getattr(self, part)) for part in _PARTS},
            "features": keras.saving.serialize_keras_object(list(self.features)),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Preprocessor":
        saved = [part for part in (*_PARTS, "cpr", "features") if part in config]
        parts = {part: keras.saving.deserialize_keras_object(config[part]) for part in saved}
        return cls(**{**config, **parts})


def _both_sides(inputs: Any) -> tf.Tensor:
    """Both sides go through each op together, which halves the cost of a small request."""
    return tf.reshape(tf.stack([tf.reshape(side, [-1]) for side in _sides(inputs)]), [-1])


def _sides(inputs: Any) -> Sequence[Any]:
    sides = [inputs.get(side) for side in SIDES] if isinstance(inputs, Mapping) else inputs
    paired = isinstance(sides, list | tuple) and len(sides) == 2
    if not paired or any(s is None or _has_columns(s) for s in sides):
        raise ValueError(
            'Expected `(premises, hypotheses)`, or a dict of "premise" and "hypothesis", each of '
            "shape [batch]. For single sentences, use `SentencePreprocessor`. "
            f"Received: {inputs!r:.200}"
        )
    return list(sides)


def _has_columns(side: Any) -> bool:
    shape = tf.TensorShape(getattr(side, "shape", None))
    return (shape.rank or 0) > 1 and shape[1] not in (1, None)


def _as_sentences(
    strings: tf.Tensor, tokens: tf.RaggedTensor | None, valid: tf.Tensor
) -> tuple[Sentences, Sentences]:
    raw = sanitize(tf.where(valid, strings, _STAND_IN))
    text = raw if tokens is None else tf.strings.reduce_join(tokens, axis=1, separator=" ")
    both, batch = Sentences(raw, text, tokens), tf.size(strings) // 2
    return both.rows(slice(batch)), both.rows(slice(batch, None))


def _as_declared(feature: FrozenFeature, tensors: Features) -> Features:
    specs = tensor_specs(feature.provides(), None)
    if tensors.keys() != specs.keys() or not all(
        t.dtype == specs[name].dtype
        and t.shape.is_compatible_with(specs[name].shape)
        and isinstance(t, tf.RaggedTensor) == (specs[name].shape[1] is None)
        for name, t in tensors.items()
    ):
        received = {name: tf.type_spec_from_value(t) for name, t in tensors.items()}
        raise ValueError(
            f"Expected {type(feature).__name__} to compute what it provides, "
            f"{feature.provides()}. Received: {received}"
        )
    return {
        name: t if isinstance(t, tf.RaggedTensor) else tf.ensure_shape(t, specs[name].shape)
        for name, t in tensors.items()
    }


def _fits(tokens: tf.RaggedTensor, most: int = MAX_TOKENS) -> tf.Tensor:
    lengths = tokens.row_lengths()
    return (lengths > 0) & (lengths <= most)


def _rows_or(rows: tf.RaggedTensor, keep: tf.Tensor, filler: list[Any]) -> tf.RaggedTensor:
    """Replaces each row that is not to be kept by `filler`."""
    values = tf.concat([rows.values, tf.constant(filler, rows.dtype)], axis=0)
    starts = tf.where(keep, rows.row_starts(), rows.row_splits[-1])
    picked = tf.ragged.range(starts, starts + tf.where(keep, rows.row_lengths(), len(filler)))
    return picked.with_values(tf.gather(values, picked.values))
