#!/usr/bin/env bash
# Usage, in the repository's root: bench-image.sh IMAGE MODEL FOLDER/NAME
# Benchmarks the model inside a Docker image, and writes NAME.jsonl and NAME.md. Exits with 1 if it
# is worse than the model's committed baseline, and with 2 if the two cannot be compared.
set -euo pipefail

refuse() {
    echo "No release: $2" >&2
    exit "$1"
}

(($# == 3)) || refuse 2 "expected an image, its model, and a name for the figures."
image=$1 model=$2 suite=builtin
baseline=$PWD/benchmarks/baseline/$suite-${model//[^A-Za-z0-9]/-}.jsonl
seconds=$(sed -n '1s/.*"time_limit": *\([0-9.]*\).*/\1/p' "$baseline") && [[ $seconds ]] \
    || refuse 2 "$model has no baseline. Commit a run of the $suite suite as $baseline."

folder=$(realpath --canonicalize-missing "$(dirname "$3")")
rows=$folder/$(basename "$3").jsonl figures=$folder/$(basename "$3").md
mkdir -p "$folder"
rm -f "$rows" "$figures" # `bench run` would resume another image's rows

# With no network, the only model to be had is the one in the image.
bench() {
    docker run --rm --network=none --volume="$folder:$folder" --volume="$baseline:$baseline:ro" \
        --entrypoint=stubwright "$image" bench "$@"
}

bench run --suite "$suite" --model "$model" --time-limit "$seconds" --out "$rows" \
    || refuse 2 "the benchmark did not finish. Mend the cause above, and start again."
status=0
{ bench compare "$baseline" "$rows" || status=$?; echo; bench report "$rows"; } >"$figures"
tee -a "${GITHUB_STEP_SUMMARY:-/dev/null}" <"$figures"
case $status in
    0) ;;
    1) refuse 1 "the image is worse than $baseline. Mend that, or commit a new baseline." ;;
    *) refuse 2 "the image's rows cannot be compared with $baseline. The cause is above." ;;
esac
