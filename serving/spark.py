"""A model's answers as typed columns of a Spark DataFrame.

The model is loaded on the driver and broadcast, so an executor needs the package and no files.
"""

import dataclasses
import json
import pickle
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pyspark.ml.functions import predict_batch_udf
from pyspark.sql import DataFrame, functions, types

from keras_entail.data.passages import as_document
from keras_entail.data.predicted import kept_name
from keras_entail.errors import InputError
from keras_entail.prediction.answers import Labelling, Prediction, Probabilities, Verdict
from keras_entail.prediction.classifying.labellings import TEMPLATE, label_hypotheses
from keras_entail.prediction.predictor import load

__all__ = ["check", "classify", "predict"]

_ROWS_AT_ONCE = 1024
_ATOMS = {
    str: types.StringType,
    float: types.DoubleType,
    int: types.LongType,
    bool: types.BooleanType,
}


def predict(
    frame: DataFrame, model: Any, premise: str = "premise", hypothesis: str = "hypothesis"
) -> DataFrame:
    """Adds the fields of a `Prediction` as columns. A null or overlong row is not `valid`.

    Args:
        frame: If it has a column of such a name already, that gets `input_` before it.
        model: Whatever `keras_entail.load` takes, or what it returned.
        premise: The name of a column of strings.
        hypothesis: Likewise.
    """
    model = load(model)
    columns = [_text(frame, premise), _text(frame, hypothesis)]
    kind = Prediction if model.labels else Probabilities
    return _with_answers(frame, model, columns, kind, lambda own, *sides: own.predict(*sides))


def check(
    frame: DataFrame,
    model: Any,
    document: str = "document",
    claim: str = "claim",
    question: str | None = None,
) -> DataFrame:
    """Adds the fields of a `Verdict`. The column `document` has strings, or arrays of passages."""
    (model := load(model)).classes()  # for its error
    listed = isinstance(_field(frame, document).dataType, types.ArrayType)
    documents = functions.coalesce(functions.to_json(frame[f"`{document}`"]), functions.lit("[]"))
    asked = _text(frame, question) if question else functions.lit("")
    columns = [documents if listed else _text(frame, document), _text(frame, claim), asked]

    def job(own: Any, texts: Sequence[str], claims: Sequence[str], questions: Sequence[str]) -> Any:
        given = [as_document(json.loads(text)) for text in texts] if listed else texts
        return own.check(given, claims, questions)

    return _with_answers(frame, model, columns, Verdict, job)


def classify(
    frame: DataFrame,
    model: Any,
    labels: Iterable[str] | Mapping[str, str | None],
    text: str = "text",
    **options: Any,
) -> DataFrame:
    """Adds the fields of what `Predictor.classify` returns, whose keywords are the `options`."""
    labels = labels if isinstance(labels, Mapping | str) else list(labels)
    several = options.get("multi_label", False)
    label_hypotheses(labels, options.get("template", TEMPLATE), multi_label=several)
    (model := load(model)).classes()  # both for their errors

    def job(own: Any, texts: Sequence[str]) -> Any:
        return own.classify(texts, labels, **options)

    return _with_answers(
        frame, model, [_text(frame, text)], Labelling if several else Prediction, job
    )


def _with_answers(
    frame: DataFrame, model: Any, columns: Sequence[Any], kind: type, job: Callable[..., Any]
) -> DataFrame:
    # As bytes, so that TensorFlow is first imported by our own code, which sets it up for int8.
    shared = frame.sparkSession.sparkContext.broadcast(pickle.dumps(model))

    def once_for_each_worker() -> Callable[..., np.ndarray]:
        own = pickle.loads(shared.value)

        def answer(*given: np.ndarray) -> np.ndarray:
            answers = job(own, *(list(map(str, np.ravel(column))) for column in given))
            return np.array([json.dumps(dataclasses.asdict(each)) for each in answers], object)

        # PySpark counts the function's parameters.
        by_count = (lambda a: answer(a), lambda a, b: answer(a, b), lambda a, b, c: answer(a, b, c))
        return by_count[count - 1]

    count, schema = len(columns), _type_of(kind)
    udf = predict_batch_udf(
        once_for_each_worker, return_type=types.StringType(), batch_size=_ROWS_AT_ONCE
    )
    held = "keras_entail_answer"
    frame = frame.withColumn(held, functions.from_json(udf(*columns), schema))
    for name in frame.columns:
        if name.lower() in schema.names:
            frame = frame.withColumnRenamed(name, kept_name(name, frame.columns))
    return frame.select("*", f"{held}.*").drop(held)


def _field(frame: DataFrame, name: str) -> Any:
    if name not in frame.columns:
        raise InputError(f"the DataFrame has no column {name!r}; it has {', '.join(frame.columns)}")
    return frame.schema[name]


def _text(frame: DataFrame, name: str) -> Any:
    if not isinstance(kind := _field(frame, name).dataType, types.StringType | types.NullType):
        raise InputError(f"the column {name!r} must hold strings, not {kind.simpleString()}")
    return functions.coalesce(frame[f"`{name}`"], functions.lit(""))


def _type_of(kind: Any) -> Any:
    """Returns Spark's type for one of our answers, or for a field of one."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        return types.StructType(
            [types.StructField(f.name, _type_of(f.type)) for f in dataclasses.fields(kind)]
        )
    if origin is list:
        return types.ArrayType(_type_of(inner[0]))
    if origin is dict:
        return types.MapType(*map(_type_of, inner))
    return _type_of(inner[0]) if inner else _ATOMS[kind]()  # any field may be null
