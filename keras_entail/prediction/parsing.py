"""`parse()`: raw sentences to bracketed trees."""

from collections.abc import Callable, Iterable
from typing import Any

from keras_entail.files import PathLike
from keras_entail.parsers.loading import read_parser
from keras_entail.prediction.base_predictor import encoded_strings
from keras_entail.prediction.saving import run_of

_ROWS_AT_ONCE = 2048


def load_parser(run: PathLike | None = None) -> Callable[[Iterable[str]], list[str]]:
    """Returns a function from sentences to their trees, as a tree model would see them.

    The trees are over the tokenizer's tokens, and so in lower case. A sentence that is
    empty or has over 512 tokens gives an empty string.

    Args:
        run: A run of `trainers.parser`, or of a tree model; by default the built-in parser.

    >>> load_parser()(["A dog runs."])
    ['( ( a dog ) ( runs . ) )']
    """
    return TextParser(read_parser(run_of(run)))


class TextParser:
    def __init__(self, model: Any) -> None:
        import tensorflow as tf

        from keras_entail.layers import Preprocessor
        from keras_entail.trees.brackets import to_brackets

        self.model = model
        reader = Preprocessor(trees=True, parser=model)

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
        def bracketed(sentences: Any) -> Any:
            tokens, transitions, valid = reader.read(sentences)
            return tf.where(valid, to_brackets(tokens, transitions), "")

        self._bracketed = bracketed

    def __call__(self, sentences: Iterable[str]) -> list[str]:
        strings = encoded_strings(sentences, "sentence")
        chunks = (strings[i : i + _ROWS_AT_ONCE] for i in range(0, len(strings), _ROWS_AT_ONCE))
        return [tree.decode() for chunk in chunks for tree in self._bracketed(chunk).numpy()]
