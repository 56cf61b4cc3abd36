import pytest

from serving import export, exporter
from serving.session import run_signature

pytestmark = pytest.mark.xdist_group("bag")


def test_each_export_gets_the_next_version(trained, tmp_path, capsys):
    (tmp_path / "9").mkdir()
    (tmp_path / "notes").mkdir()
    assert export.main([str(trained("bag").path), "--to", str(tmp_path)]) == 0
    assert capsys.readouterr().out == f"{tmp_path / '10'}\n"
    assert {entry.name for entry in tmp_path.iterdir()} == {"9", "10", "notes"}
    outputs = run_signature(tmp_path / "10", {"premise": [], "hypothesis": []})
    assert outputs["probabilities"].shape == (0, 3)


def test_a_failed_export_publishes_nothing(trained, tmp_path, monkeypatch):
    def wrong(*arguments):
        outputs = run_signature(*arguments)
        return {**outputs, "probabilities": outputs["probabilities"] + 0.01}

    monkeypatch.setattr("serving.session.run_signature", wrong)
    with pytest.raises(RuntimeError, match="the export gives"):
        exporter.export_model(trained("bag").model, tmp_path)
    assert not list(tmp_path.iterdir())
