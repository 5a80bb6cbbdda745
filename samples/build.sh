#!/bin/bash
# Rebuilds the samples into OUT/FAMILY/bin with whichever toolchains are present.
# Exit status: 0 if every sample was built or skipped, 1 if a recipe failed, 2 for bad arguments.
set -euo pipefail
samples=$(dirname "$0")
# shellcheck source=recipe.sh
source "$samples/recipe.sh"

known=()
for recipe in "$samples"/*/build.sh; do
  known+=("$(basename "$(dirname "$recipe")")")
done

[[ ${1:-} && $1 != -* ]] || refuse "usage: $0 OUT [FAMILY...]   (families: ${known[*]})"
destination=$1
shift
(($#)) || set -- "${known[@]}"
for family; do
  [[ " ${known[*]} " == *" $family "* ]] || refuse "no family '$family'; choose from: ${known[*]}"
  check_scratch "$destination/$family"
done

# Summaries are held back so that they come together, after the progress lines on stderr.
status=0
summaries=$(
  for family; do
    "$samples/$family/build.sh" "$destination" || status=1
  done
  exit "$status"
) || status=1
printf '\n%s\n' "$summaries"
exit "$status"
