"""What a loaded model and a served one share: `predict`, and the jobs that are built on it."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, overload

import numpy as np

from keras_entail.data.passages import Document, as_document
from keras_entail.errors import InputError
from keras_entail.files.sheets import is_missing
from keras_entail.pipelines.batching import like_sized
from keras_entail.prediction.answers import Answer, Proof, Verdict, answers_in
from keras_entail.prediction.checking.verdicts import Row, verdicts
from keras_entail.prediction.classes import Classes, meanings_in
from keras_entail.prediction.classifying.labellings import (
    NEUTRAL,
    TEMPLATE,
    label_hypotheses,
    labellings,
)
from keras_entail.prediction.explanations import Explanation, decoded, explanation, settling_proof


class BasePredictor(Generic[Answer]):
    """`predict`, `explain`, `check` and `classify`, for a loaded model or a served one."""

    config: Mapping[str, Any] | None = None  # that of the model's run, where it is known

    def _outputs(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        """Returns what `serving_default` would, for one batch of encoded strings."""
        raise NotImplementedError

    def _as_one(self, job: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Runs a job of several batches, so that one version of the model answers them all."""
        return job(*arguments, **options)

    @overload
    def predict(self, premise: str, hypothesis: str) -> Answer: ...  # type: ignore[overload-overlap]

    @overload
    def predict(
        self, premise: str | Iterable[str], hypothesis: str | Iterable[str]
    ) -> list[Answer]: ...

    def predict(
        self, premise: str | Iterable[str], hypothesis: str | Iterable[str]
    ) -> Answer | list[Answer]:
        """Judges one pair of strings, or two equally long lists or Series of them row by row.

        One string beside a list is paired with each of its items. A row with a missing value,
        such as None or NaN, is not valid.
        """
        given: dict[str, object] = {"premise": premise, "hypothesis": hypothesis}
        columns = {k: _strings([side] if _is_one(side) else side, k) for k, side in given.items()}
        premises, hypotheses = map(
            _encoded, _side_by_side(columns, [*map(_is_one, given.values())])
        )
        answers: dict[int, Answer] = {}
        for rows in like_sized(
            [len(p) + len(h) for p, h in zip(premises, hypotheses, strict=True)]
        ):
            found = answers_in(self._outputs(premises[rows], hypotheses[rows]))
            answers.update(zip(rows, found, strict=True))
        ordered = [answers[row] for row in range(len(premises))]
        return ordered[0] if _is_one(premise) and _is_one(hypothesis) else ordered

    def classes(self) -> Classes:
        """Says which class is which. Raises `InputError` if none means entailment."""
        return Classes.of(self._any_outputs())

    def _chains(self, premises: np.ndarray, hypotheses: np.ndarray) -> Mapping[str, np.ndarray]:
        """Returns the outputs of the signature `explain`; by default the built-in prover's."""
        if "classes" not in self._any_outputs():
            raise InputError("explain is for a classifier of English")
        return _built_in_prover()(premises, hypotheses)

    def _any_outputs(self) -> Mapping[str, np.ndarray]:
        return self._outputs(_encoded([""]), _encoded([""]))

    def _has_logic(self) -> bool:
        """A model that was made for `check` gives proofs there too."""
        outputs = self._any_outputs()
        return "by_logic" in outputs or "calibration" in Classes.of(outputs).about

    def _stored_meanings(self) -> Mapping[str, str]:
        """Returns what the labels mean, if the model knows that and their names do not say."""
        return {}

    def proofs(self, premises: Sequence[str], hypotheses: Sequence[str]) -> list[Proof | None]:
        """Returns for each pair the proof that settles it, if the model has logic and finds one."""
        if not (premises and self._has_logic()):
            return [None] * len(premises)
        rows = decoded(self._chains(_encoded(premises), _encoded(hypotheses)))
        return list(map(settling_proof, premises, rows))

    def explain(self, premise: str, hypothesis: str) -> Explanation:
        """Judges one pair, and gives the proof by natural logic, or else the words that mattered.

        A proof of entailment or contradiction decides the label here, even for a model without
        logic. Printing the result shows it as text.
        """
        if not (isinstance(premise, str) and isinstance(hypothesis, str)):
            raise InputError("explain takes one premise and one hypothesis, each a string")
        return self.explanations([premise], [hypothesis])[0]

    def explanations(self, premises: Sequence[str], hypotheses: Sequence[str]) -> list[Explanation]:
        """As `explain`, for many pairs. That is much quicker than one by one."""
        pairs, found = list(zip(premises, hypotheses, strict=True)), {}
        for rows in like_sized([len(p) + len(h) for p, h in pairs]):
            sides = [_encoded(side[row] for row in rows) for side in (premises, hypotheses)]
            chains, outputs = decoded(self._chains(*sides)), self._outputs(*sides)
            decided = outputs.get("by_logic", np.zeros(len(rows), bool))
            meant = meanings_in(outputs)
            for row, answer, chain, by_logic in zip(
                rows, answers_in(outputs), chains, decided, strict=True
            ):
                found[row] = explanation(
                    self.predict, pairs[row], answer, chain, meant, by_logic=bool(by_logic)
                )
        return [found[row] for row in range(len(pairs))]

    @overload
    def check(
        self, document: str | list[str], claims: str, question: str | None = None
    ) -> Verdict: ...

    @overload
    def check(
        self, document: Any, claims: Iterable[str], question: str | Iterable[str] | None = None
    ) -> list[Verdict]: ...

    def check(
        self,
        document: Any,
        claims: str | Iterable[str],
        question: str | Iterable[str] | None = None,
    ) -> Verdict | list[Verdict]:
        """Says whether a document of any length supports each claim, and by which passages.

        Each sentence of a claim is judged against the sentences of the document that bear on it,
        and a claim is supported only if all that it asserts is. Both may be in Markdown.

        Args:
            document: A text, or for one claim a list of passages. For a list of claims, one text
                for all of them, or a list or Series with a text or a list of passages for each.
            claims: One claim, or a list or Series of them.
            question: What the claim answers, so that "Yes." can be judged; or one for each claim.

        Returns:
            A `Verdict` for each claim, in order; for one string, just its `Verdict`.

        Raises:
            InputError: If the model has no class for entailment.
        """
        one = _is_one(claims) and (_is_one(document) or _is_passages(document))
        columns: dict[str, list[Any]] = {
            "document": [_document(document)] if one or _is_one(document) else _documents(document),
            "claim": _strings([claims] if _is_one(claims) else claims, "claim"),
            "question": _strings([question] if _is_one(question) else question, "question"),
        }
        single = (one or _is_one(document), _is_one(claims), _is_one(question))
        rows = list(map(Row, *_side_by_side(columns, single)))
        found = list(verdicts(self, rows))
        return found[0] if one and _is_one(question) else found

    def classify(
        self,
        texts: str | Iterable[str],
        labels: Iterable[str] | Mapping[str, str | None],
        *,
        template: str = TEMPLATE,
        multi_label: bool = False,
        bias: str | Iterable[str] | None = NEUTRAL,
    ) -> Any:
        """Sorts texts under labels of your own, by how well each entails a sentence about each.

        A text's answer never depends on the other texts.

        Args:
            texts: One text, or a list or Series of them, of any length.
            labels: Their names, or a mapping from each name to a description or None. A
                description goes into the template in place of the name; if it is a whole
                sentence, with a capital and a full stop, it takes the template's place.
            template: The hypothesis, with `{}` where a label goes.
            multi_label: Whether a text may have any number of the labels.
            bias: Models favour some labels whatever the text. That is measured and removed:
                on built-in texts for `"neutral"`, on a sample of your own if you give a list
                of texts, or not at all for None.

        Returns:
            For each text a `Prediction`, or with `multi_label` a `Labelling`; for one string,
            just its own.

        Raises:
            InputError: If the model has no class for entailment.
        """
        sentences = label_hypotheses(labels, template, multi_label=multi_label)
        rows = _strings([texts] if _is_one(texts) else texts, "text")
        sample = bias if bias is None or isinstance(bias, str) else _strings(bias, "text")
        found = list(labellings(self, rows, sentences, sample, multi_label=multi_label))
        return found[0] if _is_one(texts) else found


@functools.cache
def _built_in_prover() -> Callable[..., Mapping[str, np.ndarray]]:
    from keras_entail.models.features import Sentences
    from keras_entail.prediction.running import OnStrings
    from keras_entail.prover.feature import NaturalLogicFeature

    explain = NaturalLogicFeature().signatures()["explain"]
    return OnStrings(lambda *sides: explain(*map(Sentences.of, sides)), 2)


def _side_by_side(columns: Mapping[str, list[Any]], single: Sequence[bool]) -> list[list[Any]]:
    """Returns equally long lists. What is `single` is repeated for each row of the others."""
    counts = {
        name: len(c) for (name, c), one in zip(columns.items(), single, strict=True) if not one
    }
    if len(set(counts.values())) > 1:
        plurals = (
            f"{n} {'hypotheses' if k == 'hypothesis' else k + 's'}" for k, n in counts.items()
        )
        hint = "; for the same passages each time, give [passages] * len(claims)"
        raise InputError(f"got {' and '.join(plurals)}{hint * ('document' in counts)}")
    rows = next(iter(counts.values()), 1)
    return [c * rows if one else c for c, one in zip(columns.values(), single, strict=True)]


def _is_passages(document: object) -> bool:
    """A Series is a column, with a document for each row."""
    sequence = isinstance(document, list | tuple | np.ndarray)
    return sequence and not any(isinstance(p, list | tuple | np.ndarray) for p in document)  # type: ignore[attr-defined]


def _document(document: object) -> Document:
    return _strings([document], "document")[0] if _is_one(document) else as_document(document)


def _documents(documents: object) -> list[Document]:
    return list(map(_document, _listed(documents, "document")))


def _is_one(given: object) -> bool:
    return isinstance(given, str) or is_missing(given)


def _listed(sentences: object, name: str) -> list[Any]:
    # A mapping or a DataFrame would give its keys.
    table = isinstance(sentences, Mapping) or hasattr(type(sentences), "columns")
    if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable) or table:
        raise InputError(f"expected a list of strings, one {name} each, not {sentences!r:.60}")
    return list(sentences)


def _strings(sentences: object, name: str) -> list[str]:
    """A missing value becomes an empty string."""
    given = _listed(sentences, name)
    for row, sentence in enumerate(given):
        if not _is_one(sentence):
            raise InputError(f"{name} {row} must be a string, not {sentence!r:.60}")
    return [sentence if isinstance(sentence, str) else "" for sentence in given]


def _encoded(sentences: Iterable[str]) -> np.ndarray:
    return np.array([sentence.encode(errors="replace") for sentence in sentences], dtype=object)


def encoded_strings(sentences: object, name: str) -> np.ndarray:
    return _encoded(_strings(sentences, name))
