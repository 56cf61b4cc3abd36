import contextlib
import json
from pathlib import Path

import pytest
from server_double import serve

from serving.verifying.session import Session

NOTEBOOK = Path(__file__).parents[1] / "examples" / "spreadsheet_to_server.ipynb"


@pytest.mark.slow
def test_the_notebook_goes_from_a_spreadsheet_to_a_served_model(tmp_path, monkeypatch):
    """The stand-in for TF Serving starts where the reader is told to start the real one."""
    monkeypatch.chdir(tmp_path)
    cells, names = json.loads(NOTEBOOK.read_text())["cells"], {}
    with contextlib.ExitStack() as stack:
        for cell in (cell for cell in cells if cell["cell_type"] == "code"):
            exec(compile("".join(cell["source"]), f"{NOTEBOOK.name}, {cell['id']}", "exec"), names)
            if "server" in cell["metadata"].get("tags", ()):
                server = stack.enter_context(serve(names["version"], Session(names["version"])))
                names["url"] = server.urls["rest"]
    expected = names["run"].model.predict(names["premise"], names["hypothesis"])
    assert names["answer"].probabilities == pytest.approx(expected.probabilities, abs=1e-4)
    assert "Before and after fine-tuning" in Path("runs/mine/report.html").read_text()
