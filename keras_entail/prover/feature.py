"""Natural logic on English, as a frozen feature."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.logic.relations import RELATIONS
from keras_entail.models.classifier import Classifier
from keras_entail.models.features import Decision, FrozenFeature, PerPair, Provided, Sentences
from keras_entail.parsers.dependency import DependencyParser
from keras_entail.pipelines.padding import Features
from keras_entail.prover import calculus
from keras_entail.prover.calculus import Grade, Kind, Size
from keras_entail.prover.decision import COLUMNS, LogicDecision
from keras_entail.prover.engine.prover import REASONS, Prover, Texts
from keras_entail.prover.engine.wording import GRADES
from keras_entail.prover.lexicon.extension import extended
from keras_entail.prover.lexicon.stated import read_stated
from keras_entail.prover.lexicon.tables import Lexicon
from keras_entail.prover.parts import read_prover
from keras_entail.prover.rules.book import Rulebook, built_in

_SCALE = 3.0  # a few inputs among hundreds must be loud to be learned as soon as they are
_RAISED = r"(?s)(\d[\x{b2}\x{b3}\x{b9}\x{2070}-\x{207b}]+)|\D+|\d"
# Any first word has a capital, and so tells nothing.
_CAPITALISED = r"(?s)^\W*\w+|([A-Z][\w-]*)|[^A-Z]+"


@keras.saving.register_keras_serializable(package="keras_entail")
class NaturalLogicFeature(FrozenFeature):
    """Proves how two English sentences relate, by natural logic (MacCartney and Manning 2009).

    It parses both sentences, marks each word's place as upward, downward or neither, and turns
    the premise into the hypothesis by edits. With `r_i` the relation of edit i in a lexicon:

        relation = project(r_1, place_1) join ... join project(r_n, place_n)

    The parser, the lexicon and the rules are frozen, and are saved inside the model that uses this
    layer. It takes strings, so it runs on the host: in a `tf.data` map, or in a model that XLA does
    not compile.

    There is no proof for over 64 tokens or 6 edits, or for text that is not English.

    Args:
        lexicon: A file of your own relations, with rows of `term, relation, term`.

    Call arguments:
        premise, hypothesis: Strings, `[batch]` or `[batch, 1]`.

    Returns:
        Float32 `[batch, 25]`. Columns 0 to 6 are the proved relation, one-hot in the order of
        `keras_entail.logic.RELATIONS`, with `#` where there is no proof. The rest describe the
        best chain of edits, proved or not, and are 0 if there is none: its relation (7 columns);
        whether it is proved, presumed or guessed (3); whether its edits are all upward, change a
        numeral, change an operator, are downward, or are in a place that is neither (5); and
        whether it has one edit, several in one stretch of words, or scattered ones (3).

    Example:

    >>> from keras_entail.logic import RELATIONS
    >>> features = NaturalLogicFeature()(["Ann has no dog."], ["Ann has no poodle."])
    >>> tuple(features.shape), RELATIONS[features.numpy()[0, :7].argmax()]
    ((1, 25), '<')
    """

    key = "logic"
    _parts = ("parser", "tables")

    def __init__(self, lexicon: PathLike | None = None, **kwargs: Any) -> None:
        # What a saved model or the trainer gives; by default, those of the built-in prover.
        parser: DependencyParser | None = kwargs.pop("parser", None)
        tables: Lexicon | None = kwargs.pop("tables", None)
        book = Rulebook(kwargs.pop("rules", None) or built_in())
        stated = None if lexicon is None else read_stated(lexicon)
        super().__init__(**kwargs)
        if parser is None or tables is None:
            parts = read_prover()
            parser, tables = parts.parser, parts.tables
        if stated:
            tables = Lexicon.of(extended(tables.tables(), stated, book.operators))
        self.parser, self.tables, self.rules = parser, tables, book.text
        self._prover = Prover(parser, tables, book)
        self._overrules = False  # for training only, and so not saved

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        feature = cls(options["lexicon"])
        feature._overrules = bool(options["overrule"])
        return feature

    def decision(self, labels: Sequence[str]) -> Decision | None:
        return LogicDecision.built_in(labels) if self._overrules else None

    def provides(self) -> Provided:
        return {
            "logic": PerPair(sum(COLUMNS), scale=_SCALE),
            "logic_kind": PerPair(len(Kind), joined=False),
        }

    def compute(self, premise: Sentences, hypothesis: Sentences) -> Features:
        return _columns(self._prover.prove(texts_of(premise, hypothesis)))

    def signatures(self) -> Mapping[str, Callable[[Sentences, Sentences], dict[str, tf.Tensor]]]:
        return {"explain": self._explain}

    def _explain(self, premise: Sentences, hypothesis: Sentences) -> dict[str, tf.Tensor]:
        found = self._prover.explain(texts_of(premise, hypothesis))
        return {
            "relation": tf.gather(calculus.SYMBOLS, _proved(found)),
            "joined": tf.gather(calculus.SYMBOLS, found["relation"]),
            "grade": tf.where(found["reason"] == 0, tf.gather(GRADES, found["grade"]), ""),
            "reason": tf.gather(REASONS, found["reason"]),
            **{name: column for name, column in found.items() if column.dtype == tf.string},
        }

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rules": self.rules}

    def call(self, premise: Any, hypothesis: Any) -> tf.Tensor:
        return super().call(premise, hypothesis)["logic"]

    def compute_output_spec(self, premise: Any, hypothesis: Any) -> keras.KerasTensor:
        return super().compute_output_spec(premise, hypothesis)["logic"]


def texts_of(premise: Sentences, hypothesis: Sentences) -> Texts:
    """Adds what the tokens have lost: capitals, and that a digit was raised."""
    sides = (premise, hypothesis)
    tokens = [Sentences.of(side.raw).text if side.tokens is None else side.text for side in sides]
    raw = tf.stack([side.raw for side in sides], axis=1)
    raised = tf.strings.regex_replace(raw, _RAISED, r"\1")
    tokens = tf.stack(tokens, axis=1) + tf.where(raised == "", "", " ^" + raised)
    return Texts(tokens, tf.strings.lower(tf.strings.regex_replace(raw, _CAPITALISED, r"\1 ")))


def _columns(chain: Mapping[str, tf.Tensor]) -> Features:
    place = functools.partial(tf.gather, [RELATIONS.index(s) for s in calculus.SYMBOLS])
    size = tf.where(
        chain["edits"] <= 1, Size.ONE_EDIT.value, Size.ONE_STRETCH.value + chain["scattered"]
    )
    parts = (place(chain["relation"]), chain["grade"], chain["setting"], size)
    columns = list(map(tf.one_hot, parts, COLUMNS[1:]))
    described = tf.where(chain["reason"][:, None] == 0, tf.concat(columns, axis=1), 0.0)
    proved = tf.one_hot(place(_proved(chain)), len(RELATIONS))
    kind = tf.one_hot(chain["kind"], len(Kind))
    return {"logic": tf.concat([proved, described], axis=1), "logic_kind": kind}


def _proved(chain: Mapping[str, tf.Tensor]) -> tf.Tensor:
    return tf.where(chain["grade"] == Grade.PROVED.value, chain["relation"], calculus.UNKNOWN)


def with_logic(model: Classifier, lexicon: PathLike | None = None) -> Classifier:
    """Returns the classifier with natural logic over it. A prover that it has already is kept."""
    if not isinstance(model, Classifier) or model.preprocessor.symbolic:
        raise InputError("--logic is for a classifier of English")
    decision = model.decision or LogicDecision.built_in(model.labels, model.meanings)
    if decision is None:
        raise InputError(
            "--logic needs the labels of entailment, such as entailment, neutral and "
            f"contradiction; this model has {', '.join(model.labels)}"
        )
    if not isinstance(decision, LogicDecision):
        raise InputError("--logic cannot be added to a model that has a decision of its own")
    own = model.preprocessor.feature("logic")
    if own and lexicon is None:
        return model.extended(decision=decision)
    parts = {"parser": own.parser, "tables": own.tables, "rules": own.rules} if own else {}
    return model.extended([NaturalLogicFeature(lexicon, **parts)], decision)
