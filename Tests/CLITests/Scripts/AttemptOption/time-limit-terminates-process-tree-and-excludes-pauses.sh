#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch ok
proviso run --time-limit 4s --while path:ok --on-loss pause -- \
  sh -c 'rm ok; until test -e ok; do sleep 0.05; done' 2>stderr.log &
wait-until grep paused stderr.log
sleep 4.5
touch ok
wait $!
