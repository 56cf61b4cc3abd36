#!/usr/bin/env bash
# Tries the committed project as a new user would: tests/installed.sh [git]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
uv=$root/.venv/bin/uv
"$uv" venv --quiet --python "$root/.venv/bin/python" env
# shellcheck disable=SC1091
. env/bin/activate
unset PYTHONPATH

if [ "${1:-}" = git ]; then
  package=git+file://$root
else
  mkdir source
  git -C "$root" archive HEAD | tar -x -C source
  "$uv" build --quiet --wheel --out-dir . ./source
  rm -r source
  package=file://$(echo "$work"/*.whl)
  test "$(wc -c < "${package#file://}")" -lt 60000000
fi
"$uv" pip install --quiet --constraint "$root/constraints.txt" "keras-entail @ $package"

python -m trainers.snli --data demo --epochs 1 --out run
test -s run/report.html
keras-entail predict snli-small "A man plays a guitar." "A person makes music." |
  grep '"label": "entailment"'
keras-entail presets | grep denotation-small
keras-entail explain nli-small "Ann has no dog." "Ann has no poodle." --json | grep '"relation": "<"'
keras-entail predict denotation-small "A dog runs on a beach." "An animal runs." |
  grep p_hypothesis_given_premise
echo "Ann bought a red car. She drives it to work." > document.txt
keras-entail check nli-small --document document.txt "Ann bought a car." |
  grep '^{"label": "entailment"'
keras-entail classify nli-small --labels sports,cooking "The team won the match." | grep '"label"'
keras-entail parse "A dog runs." | grep --fixed-strings '( a dog )'
python -m serving.export snli-small --to models/entail
python -m serving.check models/entail/1

"$uv" pip install --quiet --constraint "$root/constraints.txt" "keras-entail[serve,spark] @ $package" pytest
python -c 'import serving.app.routes, pathlib; print(pathlib.Path(serving.app.__file__).with_name("page.html").stat())'
cp "$root/tests/serving/test_spark.py" "$root/tests/extras.py" .
python -m pytest --quiet --disable-warnings test_spark.py
