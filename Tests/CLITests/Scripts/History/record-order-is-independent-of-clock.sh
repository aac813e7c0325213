#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso run --name a -- true
# Rewrites the files as if the clock had been a year ahead.
cd .local/state/proviso/runs/history
future_timestamp=$(date -d '+1 year' +%s%N)
echo "$future_timestamp" >../order
record=$(echo a/*)
mv "$record" "a/$future_timestamp.${record#*.}"
cd
proviso run --name b -- true
expect-status 1 proviso run --name a -- false
proviso log | awk '{ print $3, $4 }' | xargs
proviso check --if after:a || exit
