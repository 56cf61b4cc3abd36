import os

import pytest


def skip_unless_required(cause):
    """For a program that pip cannot install. `.ci/run` installs them all, and lets none skip."""
    (pytest.fail if os.environ.get("KERAS_ENTAIL_REQUIRE_EXTRAS") else pytest.skip)(cause)
