"""All the phrases that one caption reduces to, held without listing them."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

# The most phrases that one caption gives. A longer caption gives its shortest ones.
MOST_PHRASES = 20_000


class Span(NamedTuple):
    """The words from `start` up to `end`, and the rule that drops or takes them."""

    start: int
    end: int
    rule: str


@dataclasses.dataclass(frozen=True, slots=True)
class Lattice:
    """A normalised caption and its reductions.

    A phrase is one of `parts`, without some of `skips`, with any of `nouns` made more general.
    """

    words: tuple[str, ...]
    nouns: tuple[int, ...]
    skips: tuple[Span, ...]
    parts: tuple[Span, ...]

    def reductions(self, phrase: Sequence[str], kept: Sequence[int]) -> Iterator[tuple[str, str]]:
        """Yields what each skip and part makes of a phrase, whose words stand at `kept`."""
        for spans, inside in ((self.skips, False), (self.parts, True)):
            for start, end, rule in spans:
                words = [
                    w for w, i in zip(phrase, kept, strict=True) if (start <= i < end) is inside
                ]
                if 0 < len(words) < len(phrase):
                    yield " ".join(words), rule


class State:
    """One word of a lattice, on the way to the end of one part."""

    __slots__ = ("choices", "final", "following", "image", "longest", "owner", "position")

    choices: tuple[str, ...]
    final: bool
    following: tuple["State", ...]
    image: int
    longest: int
    owner: "Automaton"
    position: int


class Automaton:
    """A lattice as states, whose paths spell its phrases.

    Args:
        lattice: The caption.
        image: Its image's number.
        ladder: Gives a noun and all its hypernyms.
    """

    __slots__ = ("lattice", "starts")

    def __init__(
        self, lattice: Lattice, image: int, ladder: Callable[[str], tuple[str, ...]]
    ) -> None:
        self.lattice = lattice
        choices = [ladder(w) if i in lattice.nouns else (w,) for i, w in enumerate(lattice.words)]
        jumps: dict[int, list[int]] = {}
        for skip in lattice.skips:
            jumps.setdefault(skip.start, []).append(skip.end)
        states: list[State] = []  # each after those that follow it
        starts: dict[State, None] = {}
        for end in sorted({part.end for part in lattice.parts}):
            openings = [part.start for part in lattice.parts if part.end == end]
            # For each place: the states that can come next, and whether the part can end there.
            ahead: dict[int, tuple[tuple[State, ...], bool]] = {end: ((), True)}
            for position in range(end - 1, min(openings) - 1, -1):
                state = State()
                state.following, state.final = ahead[position + 1]
                state.choices, state.position = choices[position], position
                state.image, state.owner = image, self
                states.append(state)
                landed = [ahead[to] for to in jumps.get(position, ()) if to <= end]
                reached = dict.fromkeys(other for others, _ in landed for other in others)
                ahead[position] = (state, *reached), any(final for _, final in landed)
            starts.update(dict.fromkeys(s for opening in openings for s in ahead[opening][0]))
        self.starts = tuple(starts)
        longest = self._longest(states)
        for state in states:
            state.longest = longest

    def _longest(self, states: Sequence[State]) -> int:
        """Returns the number of words up to which there are at most `MOST_PHRASES` paths."""
        paths: dict[State, int] = {}
        for state in states:
            paths[state] = len(state.choices) * (
                state.final + sum(map(paths.__getitem__, state.following))
            )
        if sum(map(paths.__getitem__, self.starts)) <= MOST_PHRASES:
            return len(self.lattice.words)
        paths, total, length = {s: len(s.choices) * s.final for s in states}, 0, 0
        while (total := total + sum(map(paths.__getitem__, self.starts))) <= MOST_PHRASES:
            paths = {s: len(s.choices) * sum(map(paths.__getitem__, s.following)) for s in states}
            length += 1
        return max(length, 1)

    def path(self, phrase: Sequence[str]) -> tuple[State, ...] | None:
        """Returns states that spell `phrase`, if the caption reduces to it."""
        paths = {state: (state,) for state in self.starts if phrase[0] in state.choices}
        longer: dict[State, tuple[State, ...]] = dict(paths)
        for word in phrase[1:]:
            longer = {
                state: (*path, state)
                for last, path in longer.items()
                for state in last.following
                if word in state.choices
            }
        return next((path for last, path in longer.items() if last.final), None)
