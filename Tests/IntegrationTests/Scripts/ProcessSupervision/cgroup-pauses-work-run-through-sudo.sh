#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch ok
wait_for_tick
rm ok
wait_for_match_count 2 paused: cat out
kill "$(cat pid)"
wait-until test -s status
expect_ticks_stopped
