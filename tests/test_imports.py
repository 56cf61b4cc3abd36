import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each part of a package may import only those before it. docs/architecture.md has the same order.
ORDER = {
    "keras_entail": [
        "errors",
        "_lazy",
        "atomic",
        "internals",
        "frozen",
        "downloads",
        "files",
        "trees",
        "losses",
        "metrics",
        "numeric",
        "text",
        "english",
        "logic",
        "data",
        "corpora",
        "pipelines",
        "denotation",
        "runs",
        "models",
        "networks",
        "parsers",
        "features",
        "prover",
        "assembly",
        "layers",
        "backbones",
        "prediction",
        "evaluation",
        "cli",
        "__main__",
    ],
    "trainers": ["jobs", "engine", "starts", "kinds", "api", "cli", "COMMANDS", "sweep"],
    "serving": ["layout", "ops", "warm_up", "verifying", "writing", "calling", "app", "COMMANDS"],
}


def rank(module):
    """A module at the top of `trainers` or `serving` that the order does not name is a command."""
    package, part = module.split(".")[:2]
    if part not in ORDER[package] and not (ROOT / package / part).is_dir():
        part = "COMMANDS"
    assert part in ORDER[package], f"{module} has no place in the order of imports"
    return ORDER[package].index(part)


def imports_of(path):
    """Also those inside functions, and those for type checking."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


@pytest.mark.parametrize("package", ORDER)
def test_imports_go_one_way(package):
    wrong, seen = [], 0
    for path in sorted(set(ROOT.glob(f"{package}/**/*.py")) - {ROOT / package / "__init__.py"}):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for name in imports_of(path):
            theirs, _, inner = name.partition(".")
            if theirs == package and inner and inner != "__version__":
                seen += 1
                if rank(name) > rank(module):
                    wrong.append(f"{module} imports {name}")
            elif theirs in ORDER and theirs not in (package, "keras_entail"):
                wrong.append(f"{module} imports {name}")
    assert seen
    assert not wrong


def modules():
    paths = (path for package in ORDER for path in ROOT.glob(f"{package}/**/*.py"))
    names = {path: ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths}
    return {name.removesuffix(".__init__"): path for path, name in names.items()}


def import_graph(imports):
    """An import also runs each `__init__.py` on its way, but for those that have run already."""

    def way_to(name):
        parts = name.split(".")
        return {".".join(parts[:end]) for end in range(1, len(parts) + 1)} & imports.keys()

    def needed(module, name):
        way = way_to(name)
        return way - way_to(module) | {max(way, key=len)} - {module} if way else set()

    return {m: set().union(*(needed(m, name) for name in names)) for m, names in imports.items()}


def test_no_module_is_in_a_cycle():
    graph = import_graph({name: list(imports_of(path)) for name, path in modules().items()})
    assert "keras_entail.numeric.cells" in graph["keras_entail.numeric.tree_composition"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_cycle_through_an_init_file_would_be_found():
    imports = {"a": ["b.Name"], "a.floor": [], "b": ["a.floor.name"]}
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(imports)).prepare()


def test_models_holds_only_what_every_model_shares():
    assert len(list(ROOT.glob("keras_entail/models/**/*.py"))) <= 14


def test_the_top_of_trainers_has_only_the_commands_and_the_api():
    files = [path for path in (ROOT / "trainers").iterdir() if path.is_file()]
    others = {path.name for path in files if '__name__ == "__main__"' not in path.read_text()}
    assert others == {"__init__.py", "api.py", "py.typed"}
    assert len(files) <= 14


def test_the_tests_folders_mirror_the_source_s():
    tests = ROOT / "tests"
    folders = {path.parent for name in ORDER for path in tests.glob(f"{name}/**/test_*.py")}
    assert len(folders) > len(ORDER)
    assert not [f for f in folders if not (ROOT / f.relative_to(tests) / "__init__.py").exists()]


COMMANDS = ["keras_entail", "trainers.sweep"] + [
    f"{path.parent.name}.{path.stem}"
    for package in ("trainers", "serving")
    for path in sorted(ROOT.glob(f"{package}/*.py"))
    if '__name__ == "__main__"' in path.read_text()
]
EACH_COMMAND = """
import runpy, sys
for command in sys.argv[1:]:
    for flag, status in {"--help": 0, "--no-such-flag": 2}.items():
        sys.argv[1:] = [flag]
        try:
            runpy.run_module(command, run_name="__main__")
        except SystemExit as stop:
            assert stop.code == status, (command, flag, stop.code)
        assert "tensorflow" not in sys.modules, (command, flag)
"""


def test_flags_are_answered_without_tensorflow():
    assert {"trainers.snli", "serving.export"} < {*COMMANDS}
    process = [sys.executable, "-c", EACH_COMMAND, *COMMANDS]
    result = subprocess.run(process, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("usage: ") == result.stderr.count("error: ") == len(COMMANDS)


LAYERS_THEN_EACH_MODULE = """
import importlib, pkgutil, sys
sys.dont_write_bytecode = False  # or each module would be compiled hundreds of times
import keras_entail.layers
heavy = {"tensorflow_datasets", "keras_tuner", "spacy", "keras_entail.evaluation.plots"}
assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
for module in list(pkgutil.walk_packages(keras_entail.__path__, "keras_entail.")):
    for name in [name for name in sys.modules if name.startswith("keras_entail")]:
        del sys.modules[name]
    importlib.import_module(module.name)
"""


@pytest.mark.slow
def test_layers_are_light_and_any_module_can_be_imported_first():
    result = subprocess.run([sys.executable, "-c", LAYERS_THEN_EACH_MODULE], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
