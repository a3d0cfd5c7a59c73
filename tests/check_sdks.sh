#!/usr/bin/env bash
# Lints and type-checks the SDKs for Python and JavaScript, with their starters, against the WIT.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/tools.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
starter=policies/examples/completionist

componentize-py --quiet -d wit -w bot bindings "$scratch/python"
MYPYPATH="$scratch/python:guest-sdk/python" "$venv/bin/mypy" --strict --follow-imports silent \
    --cache-dir "$target/mypy" guest-sdk/python "$starter/bot.py"

oxlint --deny-warnings guest-sdk/js "$starter/bot.js"
cp guest-sdk/js/*js "$starter/bot.js" "$scratch"
jco guest-types wit -n bot --quiet -o "$scratch/types"
cd "$scratch"
tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --target es2023 --module es2022 --moduleResolution bundler \
    --typeRoots "$compilers/node_modules/@types" --types node ./*js
