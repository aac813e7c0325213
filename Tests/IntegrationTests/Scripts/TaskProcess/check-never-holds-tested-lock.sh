#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso check --lock k --if 'command:touch checking; until test -e end; do sleep 0.05; done' &
wait-until test -e checking
proviso run --lock k -- true
touch end
wait $!
for _ in 1 2; do
  (
    until test -e stop; do
      proviso check --quiet --lock k || true
    done
  ) &
done
for _ in $(seq 100); do
  proviso run --lock k -- true
done
touch stop
wait
