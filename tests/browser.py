"""What headless Chromium makes of a page."""

import html
import json
import os
import re
import shutil
import subprocess

from extras import skip_unless_required

HOSTILE = (
    '<img src=x onerror="document.title=1"></p><script>document.title=1</script> $\\frac$ {{7*7}}'
)
# The page's own policy forbids scripts, and would hide a fault in its escaping. So it is taken out.
POLICY = re.compile(r'<meta http-equiv="Content-Security-Policy".*?>')
PROBE = """<script>onload = () => {
  const all = selector => [...document.querySelectorAll(selector)];
  document.body.dataset.found = JSON.stringify({
    title: document.title, text: document.body.innerText, scripts: all("script").length,
    fetched: performance.getEntriesByType("resource").length,
    overflow: document.documentElement.scrollWidth > innerWidth,
    SOUGHT
  });
}</script>"""
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --no-proxy-server --dump-dom"
)


def dumped(url, scratch, *flags):
    """Returns the page's HTML once it has loaded."""
    chromium = shutil.which("chromium") or skip_unless_required("there is no chromium")
    command = [chromium, *FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    command += [f"--user-data-dir={scratch}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]
    return subprocess.run(
        [*command, *flags, url], capture_output=True, text=True, timeout=300
    ).stdout


def look_at(path, sought, scratch):
    """Returns the page's `title` and `text`, and the fields that `sought` gives in JavaScript."""
    page, count = POLICY.subn("", path.read_text(encoding="utf-8"))
    assert count == 1
    (scratch / "page.html").write_text(page + PROBE.replace("SOUGHT", sought), encoding="utf-8")
    dom = dumped((scratch / "page.html").as_uri(), scratch)
    found = json.loads(html.unescape(re.search(r'data-found="(.*?)"', dom)[1]))
    assert (found["scripts"], found["fetched"], found["overflow"]) == (1, 0, False)
    return found
