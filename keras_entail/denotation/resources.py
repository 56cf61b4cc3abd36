"""Finding and installing what the rules need for English: spaCy, its model and WordNet."""

import importlib.util
import logging
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from keras_entail.downloads import Download, cache_folder
from keras_entail.english import wordnet
from keras_entail.errors import InputError

_LOG = logging.getLogger(__name__)

_SPACY = "spacy>=3.8,<3.9"  # as in the extra `graph`
_MODEL = "en_core_web_sm"
_WORDNET = Download(
    "https://wordnetcode.princeton.edu/3.0/WNdb-3.0.tar.gz",
    "658b1ba191f5f98c2e9bae3e25c186013158f30ef779f191d2a44e5d25046dc8",
)
_SYSTEM_WORDNET = "/usr/share/wordnet"


def locate() -> tuple[str, Path]:
    """Returns the spaCy model's name or folder, and WordNet's folder."""
    spacy, model, nouns = importlib.util.find_spec("spacy"), _find_model(), _find_wordnet()
    if not (spacy and model and nouns):
        found = {"spaCy": spacy, f"spaCy's {_MODEL}": model, "WordNet": nouns}
        missing = " and ".join(name for name, place in found.items() if not place)
        raise InputError(
            f"building a graph from captions needs {missing}; run: python -m trainers.graph --setup"
        )
    return model, nouns


def install() -> None:
    """Gets whichever of the three is missing."""
    if not importlib.util.find_spec("spacy"):
        _run(sys.executable, "-m", "pip", "install", _SPACY)
    if not _find_model():
        _install_model()
    if not _find_wordnet():
        _install_wordnet()
    importlib.invalidate_caches()


def _find_model() -> str | None:
    if importlib.util.find_spec(_MODEL):
        return _MODEL
    folder = cache_folder() / _MODEL
    return str(folder) if folder.is_dir() else None


def _find_wordnet() -> Path | None:
    places = (os.environ.get("WNSEARCHDIR"), cache_folder() / "wordnet", _SYSTEM_WORDNET)
    folders = (Path(place) for place in places if place)
    return next(
        (f for f in folders if all((f / name).is_file() for name in wordnet.NOUN_FILES)), None
    )


def _install_model() -> None:
    """Takes conda-forge's build if there is a conda tool, since spaCy's own is not on PyPI."""
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not conda:
        _run(sys.executable, "-m", "spacy", "download", _MODEL)
        return
    with _staging() as staging:
        prefix = Path(staging) / "prefix"
        options = ["--yes", "--quiet", "--no-deps", "--override-channels", "-c", "conda-forge"]
        _run(conda, "create", "--prefix", str(prefix), *options, f"spacy-model-{_MODEL}=3.8")
        model = next(prefix.rglob(f"{_MODEL}-*/config.cfg")).parent
        shutil.copytree(model, Path(staging) / "copy").rename(cache_folder() / _MODEL)


def _install_wordnet() -> None:
    advice = "Install Debian's wordnet-base, or set WNSEARCHDIR to WordNet's dict folder."
    with tarfile.open(_WORDNET.fetch(advice)) as archive, _staging() as staging:
        folder = Path(staging) / "wordnet"
        folder.mkdir()
        for member in archive:
            if Path(member.name).name in wordnet.NOUN_FILES and (
                file := archive.extractfile(member)
            ):
                (folder / Path(member.name).name).write_bytes(file.read())
        folder.rename(cache_folder() / "wordnet")


def _staging() -> tempfile.TemporaryDirectory[str]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".staging-", dir=cache_folder())


def _run(*command: str) -> None:
    _LOG.info("Running %s", " ".join(command))
    if status := subprocess.run(command, stdout=2, check=False).returncode:
        raise InputError(f"`{' '.join(command)}` failed with status {status}; see its output above")
