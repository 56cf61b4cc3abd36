"""What each job takes, with its limits."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from keras_entail.prediction.classifying.labellings import TEMPLATE

MOST_PAIRS, MOST_JOBS, MOST_LABELS = 1024, 64, 100  # in one request
ONE, MANY = "(one)", "(many)"  # in the place of an error, where they name no field

Sentence = Annotated[str, Field(max_length=32_768)]
Long = Annotated[str, Field(max_length=1_000_000)]
Short = Annotated[str, Field(max_length=1000)]


def one_or_many(one: Any, many: Any) -> Any:
    """A union whose errors are those of the form that was sent."""
    either = Annotated[one, Tag(ONE)] | Annotated[many, Tag(MANY)]
    return Annotated[either, Discriminator(lambda given: MANY if isinstance(given, list) else ONE)]


def listed(item: Any, most: int) -> Any:
    return Annotated[list[item], Field(max_length=most)]


Document = one_or_many(Long, listed(Long, 1000))
Labels = one_or_many(
    Annotated[dict[Short, Short | None], Field(max_length=MOST_LABELS)], listed(Short, MOST_LABELS)
)


class _Request(BaseModel):
    """A field with a slip in its name must not be passed over."""

    model_config = ConfigDict(strict=True, extra="forbid")


class PairRequest(_Request):
    premise: Sentence = Field(examples=["No animal barked."])
    hypothesis: Sentence = Field(examples=["No dog barked."])


class CheckRequest(_Request):
    document: Document = Field(description="A text, or a list of passages.")  # type: ignore[valid-type]
    claim: Sentence
    question: Sentence | None = None


class ClassifyRequest(_Request):
    text: Annotated[str, Field(max_length=100_000)]
    labels: Labels = Field(description="Names, or each name with a description.")  # type: ignore[valid-type]
    template: Short = TEMPLATE
    multi_label: bool = False


class Error(BaseModel):
    error: str
