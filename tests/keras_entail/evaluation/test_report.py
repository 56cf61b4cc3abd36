"""The report, as headless Chromium shows it."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from extras import skip_unless_required

import trainers

HOSTILE = (
    '<img src=x onerror="document.title=1"></p><script>document.title=1</script> $\\frac$ {{7*7}}'
)
# The page's own policy forbids scripts, and would hide a fault in its escaping. So it is taken out.
POLICY = re.compile(r'<meta http-equiv="Content-Security-Policy".*?>')
PROBE = """<script>onload = () => {
  const all = selector => [...document.querySelectorAll(selector)];
  document.body.dataset.found = JSON.stringify({
    title: document.title, text: document.body.innerText,
    images: all("img").map(image => image.naturalWidth), scripts: all("script").length,
    fetched: performance.getEntriesByType("resource").length,
    trees: all(".tree").length, alignments: all(".alignment").length,
    confusion: all(".confusion td").map(cell => cell.innerText),
    overflow: document.documentElement.scrollWidth > innerWidth,
  });
}</script>"""
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --no-proxy-server --dump-dom"
)


def shown(run, tmp_path):
    chromium = shutil.which("chromium") or skip_unless_required("there is no chromium")
    page, count = POLICY.subn("", (run.path / "report.html").read_text())
    assert count == 1
    (tmp_path / "page.html").write_text(page + PROBE)
    command = [chromium, *FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += [f"--user-data-dir={tmp_path}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]
    result = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, text=True, timeout=120
    )
    found = json.loads(html.unescape(re.search(r'data-found="(.*?)"', result.stdout)[1]))
    assert (found["scripts"], found["fetched"], found["overflow"]) == (1, 0, False)
    assert found["images"]
    assert all(found["images"])
    return found


@pytest.mark.parametrize(
    ("name", "trees", "alignments"),
    [
        pytest.param("attention", 0, 20, marks=pytest.mark.xdist_group("attention")),
        pytest.param("tree-rnn", 40, 0, marks=pytest.mark.xdist_group("tree-rnn")),
    ],
)
def test_mistakes_come_with_their_trees_or_alignments(name, trees, alignments, trained, tmp_path):
    run = trained(name)
    found = shown(run, tmp_path)
    assert (found["trees"], found["alignments"], len(found["images"])) == (trees, alignments, 3)
    assert found["confusion"][1:4] == list(map(str, run.metrics["dev"]["confusion_matrix"][0]))
    sureness = [float(share) for share in re.findall(r"with ([\d.]+)%", found["text"])][:10]
    assert sureness == sorted(sureness, reverse=True)


def test_users_text_stays_text(tmp_path):
    rows = [(HOSTILE, "b", label) for label in (HOSTILE, "<b>no")]
    run = trainers.train(
        rows, rows, vectors=None, epochs=1, settings={"units": 4}, out=tmp_path / "run"
    )
    found = shown(run, tmp_path)
    assert found["title"] == "attention on train"
    assert found["text"].count(HOSTILE) >= 4
