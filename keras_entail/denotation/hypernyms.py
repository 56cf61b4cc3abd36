"""Which of WordNet's hypernyms hold for the nouns of a set of captions."""

import collections
from collections.abc import Sequence

from keras_entail.denotation.lattice import Lattice
from keras_entail.denotation.nouns import Nouns

_CAPTIONS_FOR_A_COMMON_NOUN = 2500  # it is a head noun at least once in so many
_LEAST_IMAGES, _LEAST_SHARE, _LEAST_LIFT = 2, 0.25, 3


def choose_hypernyms(
    images: Sequence[str], lattices: Sequence[Lattice], wordnet: Nouns
) -> dict[str, list[str]]:
    """Returns the words that each head noun can be replaced by.

    They are those that other captions of its images use often, and far more often than by chance
    (Young et al. 2014). A person, animal, garment or instrument also gets its nearest common
    hypernym in its usual sense. For other things, that would add phrases that nobody says.
    """
    captions = collections.defaultdict(list)
    for image, lattice in zip(images, lattices, strict=True):
        captions[image].append({lattice.words[i] for i in lattice.nouns})
    uses = collections.Counter(noun for own in captions.values() for nouns in own for noun in nouns)
    spread = collections.Counter(noun for own in captions.values() for noun in set().union(*own))
    candidates = {}
    for noun in uses:
        synonyms, above = wordnet.more_general(noun)
        candidates[noun] = above | {word for word in synonyms if uses[word] > uses[noun]}
    together: collections.Counter[tuple[str, str]] = collections.Counter()
    for own in captions.values():
        together.update(
            {
                (noun, word)
                for nouns in own
                for others in own
                for noun in nouns - others
                for word in candidates[noun] & (others - nouns)
            }
        )

    common = {n: k for n, k in uses.items() if k * _CAPTIONS_FOR_A_COMMON_NOUN >= len(lattices)}
    chosen: dict[str, list[str]] = {}
    for noun in (waiting := list(uses)):  # a hypernym may be a word that no caption has
        above_it = wordnet.hypernym(noun, common) if wordnet.is_generalised(noun) else None
        chosen[noun] = [above_it] if above_it else []
        waiting += [word for word in chosen[noun] if word not in uses and word not in chosen]
    for (noun, word), count in sorted(together.items()):
        expected = max(_LEAST_SHARE, _LEAST_LIFT * spread[word] / len(captions)) * spread[noun]
        if count >= max(_LEAST_IMAGES, expected) and word not in chosen[noun]:
            chosen[noun].append(word)
    return chosen
