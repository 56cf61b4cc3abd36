import dataclasses
import json

import pytest

from keras_entail.data import demo_corpus


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The words of a quick sweep of `bag` on a few rows."""
    folder, corpus = tmp_path_factory.mktemp("tiny"), demo_corpus(train=120, dev=60, test=30)
    for name, rows in {"train": corpus.train[0], "dev": corpus.dev, "test": corpus.test}.items():
        lines = (json.dumps(dataclasses.asdict(pair)) for pair in rows)
        (folder / f"{name}.jsonl").write_text("\n".join(lines))
    return f"nli --data {folder} --vectors none --model bag --epochs 2 --set units=8".split()
