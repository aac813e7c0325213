#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

argument_text=$1
read -r -a arguments <<<"$argument_text"

rm -rf .local
expect-status 125 proviso run --name n "${arguments[@]}" 2>stderr.log
proviso log n >history
test "$(grep -c 'blocked (unknown)  125' history)" = 1
grep -F -- "$(cut -c 10- stderr.log)" history
