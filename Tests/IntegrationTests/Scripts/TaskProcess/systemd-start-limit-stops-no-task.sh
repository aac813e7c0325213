#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every 1s -- sh -c 'echo >>starts'
proviso task add b --whenever path:go -- touch fired
for _ in 1 2 3 4 5 6; do
  proviso task enable a
  proviso task enable b
done
touch go
# shellcheck disable=SC2016 # The inner shell expands it.
wait-until bash -c 'test -e fired -a $(wc -l <starts) -gt 7'
