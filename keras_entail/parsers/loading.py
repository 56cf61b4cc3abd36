"""Opening a run's constituency parser, without TensorFlow until the folder looks sound."""

from typing import TYPE_CHECKING

from keras_entail.errors import InputError
from keras_entail.files import PathLike
from keras_entail.models.loading import open_model, read_model
from keras_entail.runs import folder

if TYPE_CHECKING:
    from keras_entail.parsers.constituency import Parser


def read_parser(run: PathLike | None = None) -> "Parser":
    """Loads the parser of a parser's or a tree model's run; by default the built-in one."""
    run = folder.BUILT_IN_PARSER if run is None else run
    if folder.read_config(run)["kind"] == folder.GAP_PARSER:
        return open_model(run, folder.GAP_PARSER)
    parser = read_model(run).preprocessor.parser
    if parser is None:
        raise InputError(f"{run}: has no parser")
    return parser
