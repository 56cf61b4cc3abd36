"""How many rows go into a request, so that a large model answers it before either side gives up."""

import numpy as np

REST_SECONDS = 30.0  # the server's `--rest_api_timeout_in_ms`, by default and in our deployments

_FIRST_TOKENS = 2048  # about 10 seconds of BART-large in float32 on two cores
_MARGIN = 4
_BYTES_IN_A_TOKEN, _MARKS = 4, 4


def estimated_tokens(premises: np.ndarray, hypotheses: np.ndarray) -> np.ndarray:
    """Guesses each row's tokens from its bytes, since the tokenizer is on the server."""
    rows = (premise + hypothesis for premise, hypothesis in zip(premises, hypotheses, strict=True))
    # Outside ASCII, each character may be a token or more.
    wide = ((len(row), len(row) - len(row.decode("ascii", "ignore"))) for row in rows)
    return np.array([_MARKS + (size + other) // _BYTES_IN_A_TOKEN for size, other in wide])


class Pace:
    """A budget of tokens for a request, which follows the speed of the answers.

    Args:
        seconds: The time after which a request is lost.
    """

    def __init__(self, seconds: float) -> None:
        self._aim, self._budget = seconds / _MARGIN, float(_FIRST_TOKENS)

    def rows(self, tokens: np.ndarray) -> int:
        """Returns how many of these rows, from the first, make the next request."""
        return max(1, int(np.searchsorted(np.cumsum(tokens), self._budget, side="right")))

    def answered(self, tokens: np.ndarray, seconds: float) -> None:
        affordable = tokens.sum() * min(self._aim / max(seconds, 1e-6), _MARGIN)
        # A small request that was quick says nothing against a larger one.
        self._budget = affordable if seconds > self._aim else max(self._budget, affordable)

    def timed_out(self, tokens: np.ndarray, seconds: float) -> None:
        self._aim = min(self._aim, seconds / _MARGIN)  # the server's limit may be the shorter
        self._budget = tokens.sum() / _MARGIN

    def refused(self, tokens: np.ndarray) -> None:
        self._budget = tokens.sum() / _MARGIN
