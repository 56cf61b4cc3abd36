"""The one way in for users' files, as numbered lines, whatever their packing or format."""

from keras_entail.files.limits import MAX_LINE_CHARACTERS
from keras_entail.files.sheets import Cells, Line
from keras_entail.files.text_file import PathLike, TextFile, archive_members, is_archive

__all__ = [
    "MAX_LINE_CHARACTERS",
    "Cells",
    "Line",
    "PathLike",
    "TextFile",
    "archive_members",
    "is_archive",
]
