#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso watch --if path:a --if path:b >text &
proviso watch --json --unless path:b >json &
wait_for_line_count 1 text
wait_for_line_count 1 json
touch a b
wait_for_line_count 2 text
wait_for_line_count 2 json
rm a
wait_for_line_count 3 text
mapfile -t watcher_pids < <(jobs -p)
kill "${watcher_pids[@]}"
cut -d ' ' -f 1 text | xargs
cat json
