"""A lexicon's tables with a user's relations added."""

import collections
from collections.abc import Collection, Sequence

import numpy as np
import tensorflow as tf

from keras_entail.english.inflection import inflections
from keras_entail.errors import InputError
from keras_entail.prover.calculus import CODES, CONVERSES, EXCLUSION
from keras_entail.prover.lexicon.building import (
    Entry,
    entries_of,
    form_tables,
    keys_of,
    unfolded,
    with_nodes,
)
from keras_entail.prover.lexicon.stated import Stated
from keras_entail.prover.lexicon.tables import (
    ANY_PART,
    MAX_SENSES,
    MAX_TERM_WORDS,
    ONLY_ABOVE,
    ONLY_BELOW,
    Tables,
    Trait,
    pair_key,
    sense_code,
    stem_of,
)
from keras_entail.text.tokenizer import sanitize, tokenize


def extended(tables: Tables, rows: Sequence[Stated], operators: Collection[str]) -> Tables:
    """Gives the user's terms nodes of their own, and links them to WordNet's usual senses.

    So the relations chain, with each other and through WordNet: from `x200 < laptop` follows
    `x200 < computer`. A stated relation wins over any other between the same two terms.
    """
    rows = _spelled(rows, operators)
    terms = list(dict.fromkeys(term for row in rows for term in (row.first, row.second)))
    forms = {term: _forms(term) for term in terms}
    keys = keys_of(form for own in forms.values() for form in own)
    entries = entries_of(tables)

    def old(form: str) -> Entry:
        return entries.get(keys[form], Entry(0, []))

    stems = {term: old(term).stem // 2 or stem_of(keys[term]) for term in terms}
    group, parents = _hierarchy(rows, terms)
    nodes, sizes = unfolded(parents, first=len(tables.sizes))
    usual: dict[str, list[int]] = collections.defaultdict(list)  # each group's nodes in WordNet
    for term in terms:
        usual[group[term]] += [code // 1024 for code in old(term).senses if code % 128 < 16]
    linked = _links(parents, usual)

    changed = {}
    for term in terms:
        own = [(node, 0) for node in (*nodes[group[term]], *usual[group[term]])]
        below, above = linked[group[term]]
        if len(above) > MAX_SENSES // 2:  # the terms below it still reach it through its own node
            above = []
        own += [(node, ONLY_BELOW) for node in below] + [(node, ONLY_ABOVE) for node in above]
        codes = [sense_code(node, 0, ANY_PART, side, 1) for node, side in dict.fromkeys(own)]
        for form in forms[term]:
            was = old(form)
            if form == term or (
                form not in forms and (not was.senses or was.stem // 2 == stems[term])
            ):
                changed[keys[form]] = as_own(Entry(2 * stems[term] + (" " in form), codes), was)

    def tops(term: str) -> list[int]:
        return [*nodes[group[term]], *usual[group[term]]]

    exclusions = [
        pair
        for row in rows
        if CODES[row.relation] & EXCLUSION
        for a in tops(row.first)
        for b in tops(row.second)
        for pair in ((a, b), (b, a))
    ]
    stated = {int(entry) // 16: int(entry) % 16 for entry in tables.stated}
    for row in rows:
        first, second, code = stems[row.first], stems[row.second], CODES[row.relation]
        stated |= {pair_key(first, second): code, pair_key(second, first): CONVERSES[code]}
    return with_nodes(tables, sizes)._replace(
        **form_tables(entries | changed),
        exclusions=np.array([*tables.exclusions, *exclusions]),
        stated=np.array(sorted(pair * 16 + code for pair, code in stated.items())),
    )


def as_own(own: Entry, was: Entry) -> Entry:
    """A user's term means what they say. Its senses in WordNet are no longer plausible."""
    others = [code - code % 1024 + code % 128 for code in was.senses]
    return Entry(own.stem, own.senses + others, was.traits & ~Trait.IDIOM | Trait.OWN_TERM)


def _spelled(rows: Sequence[Stated], operators: Collection[str]) -> list[Stated]:
    """Spells the terms as the tokenizer will, and refuses those that could never be used."""
    texts = [text.encode(errors="replace") for row in rows for text in (row.first, row.second)]
    joined = tf.strings.reduce_join(tokenize(sanitize(tf.constant(texts))), axis=1, separator=" ")
    terms = [term.decode() for term in joined.numpy()]
    found: dict[tuple[str, str], Stated] = {}
    for row, first, second in zip(rows, terms[::2], terms[1::2], strict=True):
        for term in (first, second):
            if not 0 < len(term.split()) <= MAX_TERM_WORDS:
                raise InputError(f"{row.place}: a term must have 1 to {MAX_TERM_WORDS} words")
            if term in operators:
                raise InputError(f"{row.place}: {term!r} is an operator, whose meaning is fixed")
        if first == second:
            raise InputError(f"{row.place}: relates {first!r} to itself")
        row = row._replace(first=first, second=second)
        if row.relation == ">" or (row.relation != "<" and first > second):
            row = Stated(second, row.relation.replace(">", "<"), first, row.place)
        other = found.get((row.second, row.first)) or found.get((row.first, row.second), row)
        if other[:3] != row[:3]:
            raise InputError(
                f"{row.place}: disagrees with {other.place} on {first!r} and {second!r}"
            )
        found[row.first, row.second] = row
    return list(found.values())


def _forms(term: str) -> list[str]:
    verb = inflections(term, "v") if term.isalpha() else {}
    return list(dict.fromkeys([term, *inflections(term, "n"), *verb]))


def _hierarchy(
    rows: Sequence[Stated], terms: Sequence[str]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Returns the term that stands for each group of synonyms, and those directly above each."""
    members = {term: [term] for term in terms}
    for row in rows:
        if row.relation == "=" and members[row.first] is not members[row.second]:
            merged = members[row.first] + members[row.second]
            members |= dict.fromkeys(merged, merged)
    group = {term: own[0] for term, own in members.items()}
    parents: dict[str, list[str]] = {name: [] for name in group.values()}
    for row in rows:
        if row.relation == "<":
            if group[row.first] in (group[row.second], *_above(parents, group[row.second])):
                raise InputError(
                    f"{row.place}: puts {row.first!r} below itself; use = for synonyms"
                )
            parents[group[row.first]].append(group[row.second])
    return group, parents


def _above(parents: dict[str, list[str]], name: str) -> list[str]:
    found = list(parents[name])
    for each in found:
        found += [parent for parent in parents[each] if parent not in found]
    return found


def _links(
    parents: dict[str, list[str]], usual: dict[str, list[int]]
) -> dict[str, tuple[list[int], list[int]]]:
    """Returns for each group the WordNet nodes that it lies below, and those that it lies above."""
    linked: dict[str, tuple[list[int], list[int]]] = {name: ([], []) for name in parents}
    for name in parents:
        for higher in _above(parents, name):
            linked[name][0].extend(usual[higher])
            linked[higher][1].extend(usual[name])
    return linked
