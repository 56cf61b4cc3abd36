"""The one error that bad input raises."""


class InputError(ValueError):
    """A file, flag or argument cannot be used; the message names the cause.

    Commands print the message without a traceback and exit with status 2.
    """
