#!/usr/bin/env bash
# exports.sh NM LIBRARY HEADER: the library exports the header's functions, and nothing else.
set -euo pipefail

declared=$(grep -v '^ *//' "$3" | grep -oE '\blanefit[A-Z][A-Za-z]*\(' | tr -d '(' | sort -u)
exported=$("$1" --dynamic --defined-only "$2" | awk '{print $NF}' | sort)
diff <(echo "$declared") <(echo "$exported")
