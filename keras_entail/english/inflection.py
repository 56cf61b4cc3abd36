"""The forms of a word, from the lemminflect library."""

from keras_entail.english.wordnet import WordNet

_PARTS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


def forms_by_tag(lemma: str, part: str) -> dict[str, tuple[str, ...]]:
    """Returns the forms under Penn's tags. An adjective that the library lacks gets no degrees."""
    import lemminflect

    known: dict[str, tuple[str, ...]] = lemminflect.getAllInflections(lemma, _PARTS[part])
    return known or (lemminflect.getAllInflectionsOOV(lemma, _PARTS[part]) if part in "nv" else {})


def inflections(lemma: str, part: str, net: WordNet | None = None) -> dict[str, str]:
    """Returns each form with its tag. A verb's first word changes, and a noun's last."""
    words = lemma.split()
    place = 0 if part == "v" else len(words) - 1
    found = {f: tag for tag, forms in forms_by_tag(words[place], part).items() for f in forms}
    if net and part in "nv":  # WordNet's own lists add to those
        found = dict.fromkeys(net.irregular.get((words[place], part), ()), "") | found
    return {" ".join([*words[:place], f, *words[place + 1 :]]): tag for f, tag in found.items()}
