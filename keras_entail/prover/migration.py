"""A lexicon of format 2, which trusted WordNet's first senses, as one of today."""

from collections.abc import Sequence

import numpy as np

from keras_entail.prover.lexicon.building import Entry, entries_of, form_tables, with_nodes
from keras_entail.prover.lexicon.extension import as_own
from keras_entail.prover.lexicon.tables import ANY_PART, Tables, sense_code
from keras_entail.prover.parts import read_prover


def lexicon_of_format_2(arrays: Sequence[np.ndarray]) -> Tables:
    """Returns the built-in tables with the user's own terms. WordNet's nodes keep their numbers."""
    keys, stems, starts, senses, sizes, *_, exclusions, stated = arrays
    own = senses // 4 % 4 == ANY_PART
    senses = sense_code(senses // 128, 0, 0, senses % 128, own)
    tops = np.zeros_like(sizes)
    old = Tables(keys, stems, 0 * keys, starts, senses, sizes, tops, *arrays[5:])
    base = read_prover().tables.tables()
    if not np.array_equal(sizes[: len(base.sizes)], base.sizes):  # it is not WordNet 3.0's
        base = old
    entries = entries_of(base)
    for row in np.unique(np.searchsorted(starts, np.flatnonzero(own), "right") - 1):
        span, key = slice(*starts[row : row + 2]), int(keys[row])
        term = Entry(int(stems[row]), senses[span][own[span]].tolist())
        entries[key] = as_own(term, entries.get(key, Entry(0, [])))
    return with_nodes(base, sizes[len(base.sizes) :].tolist())._replace(
        **form_tables(entries), exclusions=exclusions, stated=stated
    )
