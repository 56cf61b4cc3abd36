import itertools
import shutil
import subprocess
import sys

# Publishes a stand-in for an export, and is killed before its nth operation on a file.
EXPORT = """
import itertools, os, pathlib, sys
from serving.writing.versions import publish, staging
base, fatal, events = pathlib.Path(sys.argv[1]), int(sys.argv[2]), itertools.count(1)
sys.addaudithook(lambda *_: next(events) == fatal and os._exit(9))
for _ in range(int(sys.argv[3])):
    with staging(base) as staged:
        staged.mkdir()
        for name in "ab":
            (staged / name).write_text(str(os.getpid()))
        print(publish(staged, base).name)
"""


def start(base, fatal=0, exports=1):
    command = [sys.executable, "-c", EXPORT, base, str(fatal), str(exports)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def versions(base):
    """Returns who wrote each version, all of which must be whole."""
    found = {}
    for version in base.glob("[0-9]*"):
        (found[int(version.name)],) = {int((version / name).read_text()) for name in "ab"}
    return found


def test_a_kill_at_any_step_leaves_whole_versions_and_the_next_export_tidies_up(tmp_path):
    published_though_killed = 0
    for fatal in itertools.count(1):
        killed = start(tmp_path / str(fatal), fatal)
        killed.communicate()
        if killed.returncode != 9:
            assert killed.returncode == 0
            break
        before = versions(tmp_path / str(fatal))
        published_though_killed += len(before)
        with start(tmp_path / str(fatal)) as export:
            number = int(export.stdout.read())
        assert versions(tmp_path / str(fatal)) == {**before, number: export.pid}
        assert number > max(before, default=0)
        assert not (tmp_path / str(fatal) / ".exports" / "staged").exists()
    assert 0 < published_though_killed < fatal - 10


def test_exports_at_once_get_numbers_of_their_own(tmp_path):
    exports = [start(tmp_path, exports=15) for _ in range(3)]
    printed = {int(n): export.pid for export in exports for n in export.communicate()[0].split()}
    assert sorted(printed) == list(range(1, 46))
    assert versions(tmp_path) == printed


def test_a_deleted_version_s_number_is_not_used_again(tmp_path):
    start(tmp_path, exports=2).communicate()
    shutil.rmtree(tmp_path / "2")
    assert start(tmp_path).communicate()[0] == "3\n"
