#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch ok
proviso run --name a --retry 2 --retry-delay 10ms --lock "$LOCK" --wait 1h --while path:ok -- \
  sh -c 'test -e again || { rm ok; sleep 1000; }' &
wait_for_match 'waiting.*exist' proviso status
proviso check --lock "$LOCK"
touch again ok
wait $!
