"""Prepares the source for the API reference, which is made without importing any of it."""

import ast
import re
from typing import Any

import griffe

_EXAMPLE = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)


class PublicNames(griffe.Extension):
    """Finds the names that are exported lazily, and shows doctests as code."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def on_module_members(self, *, mod: griffe.Module, **kwargs: Any) -> None:
        if "_HOMES" not in mod.members:
            return
        homes = ast.literal_eval(str(mod.members["_HOMES"].value))
        mod.exports = [name for name in mod.exports or () if isinstance(name, str)]
        for name, home in homes.items():
            # A submodule has a section of its own, and a name that two modules offer is shown once.
            if home != f"{mod.path}.{name}" and (target := f"{home}.{name}") not in self._shown:
                self._shown.add(target)
                mod.set_member(name, griffe.Alias(name, target))
                mod.exports.append(name)

    def on_instance(self, *, obj: griffe.Object, **kwargs: Any) -> None:
        if obj.docstring:
            obj.docstring.value = _EXAMPLE.sub("```pycon\n\\g<0>\n```", obj.docstring.value)
