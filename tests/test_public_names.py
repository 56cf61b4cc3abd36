"""A list of what is public, so that no change to it is an accident. See `CHANGELOG.md`."""

import argparse
import contextlib
import importlib
import inspect
import runpy
import sys
from pathlib import Path

import pytest

LISTED = Path(__file__).parent / "fixtures" / "public_names.txt"
PARTS = ("layers", "trees", "logic", "data", "denotation", "losses", "metrics")
MODULES = ["keras_entail", *(f"keras_entail.{part}" for part in PARTS), "trainers", "serving"]
TRAINERS = ("snli", "sick", "nli", "logic", "parser", "graph", "denotation", "unlabelled", "sweep")
TRAINERS += ("prover",)
COMMANDS = ["keras_entail", *(f"trainers.{name}" for name in TRAINERS)]
COMMANDS += [f"serving.{name}" for name in ("export", "check", "client")]


def with_arguments(name, function):
    """The arguments in their order. A star stands before those that can only be named."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return name
    names = ("*" * (p.kind >= p.VAR_POSITIONAL) + p.name for p in parameters if p.name != "self")
    return f"{name}({' '.join(names)})"


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value, name = getattr(module, name), f"{module.__name__}.{name}"
            yield with_arguments(name, value)
            for owner in value.__mro__ if inspect.isclass(value) else ():
                if owner.__module__.partition(".")[0] in MODULES:
                    own = (member for member in vars(owner) if not member.startswith("_"))
                    yield from (
                        with_arguments(f"{name}.{m}", getattr(value, m))
                        for m in own
                        if m not in KERAS_S
                    )


KERAS_S = {
    "build",
    "get_config",
    "from_config",
    "compute_output_shape",
    "compute_output_spec",
    "compute_mask",
}


def flags(name, parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from flags(f"{name} {word}", inner)
    yield f"python -m {name}: {' '.join(sorted(parser._option_string_actions.keys() - {'-h'}))}"


def command_lines(monkeypatch):
    found = []

    def stop(parser, argv=None):
        found.extend(flags(command, parser))
        sys.exit()

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", stop)
    for command in COMMANDS:
        with contextlib.suppress(SystemExit):
            runpy.run_module(command, run_name="__main__")
    return found


@pytest.mark.filterwarnings("ignore::RuntimeWarning:runpy")
def test_the_public_names_arguments_and_flags_are_those_listed(monkeypatch, tmp_path):
    found = sorted({*python_names(), *command_lines(monkeypatch)})
    (tmp_path / LISTED.name).write_text("\n".join(found) + "\n")
    assert found == LISTED.read_text().splitlines(), f"today's list is in {tmp_path}"
