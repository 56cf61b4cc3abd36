#!/usr/bin/env bash
# Tries the committed project as a new user would: tests/installed.sh [git]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"${PYTHON:-python3}" -m venv env
# shellcheck disable=SC1091
. env/bin/activate
unset PYTHONPATH

if [ "${1:-}" = git ]; then
  package=git+file://$root
else
  mkdir source
  git -C "$root" archive HEAD | tar -x -C source
  pip wheel --quiet --no-deps --wheel-dir . ./source
  rm -r source
  package=$(echo ./*.whl)
fi
pip install --quiet --constraint "$root/constraints.txt" "$package"

python -m trainers.snli --data demo --epochs 1 --out run
test -s run/report.html
keras-entail predict snli-small "A man plays a guitar." "A person makes music." |
  grep '"label": "entailment"'
keras-entail parse "A dog runs." | grep --fixed-strings '( a dog )'
python -m serving.export snli-small --to models/entail
python -m serving.check models/entail/1
