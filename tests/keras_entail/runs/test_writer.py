import pytest

from keras_entail import InputError
from keras_entail.atomic import replacing
from keras_entail.runs.writer import RunWriter, check_destination


@pytest.mark.parametrize("name", ["config.json", "model.keras", "logs/mine.txt"])
def test_someone_else_s_files_are_never_replaced(write, tmp_path, name):
    write(name, "{}")
    with pytest.raises(InputError, match="is not a run"):
        check_destination(tmp_path, overwrite=True)


def test_two_trainers_cannot_share_a_folder(tmp_path):
    with (
        RunWriter.open(tmp_path, {}, overwrite=False),
        pytest.raises(InputError, match="another process"),
        RunWriter.open(tmp_path, {}, overwrite=True),
    ):
        pass


def test_progress_is_kept_for_the_same_job_only(tmp_path):
    with RunWriter.open(tmp_path, {"seed": 0}, overwrite=False) as run:
        (run.checkpoint / "state.npz").touch()
    with (
        pytest.raises(InputError, match="seed was 0 and is 1"),
        RunWriter.open(tmp_path, {"seed": 1}, overwrite=False),
    ):
        pass
    with RunWriter.open(tmp_path, {"seed": 0}, overwrite=True):
        assert (run.checkpoint / "state.npz").exists()
    with RunWriter.open(tmp_path, {"seed": 1}, overwrite=True):
        assert not (run.checkpoint / "state.npz").exists()


def test_a_failed_write_leaves_the_old_file(write, tmp_path):
    path = write("state", "old")
    with pytest.raises(OSError, match="full"), replacing(path) as temporary:
        temporary.write_text("ne")
        raise OSError("full")
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]
