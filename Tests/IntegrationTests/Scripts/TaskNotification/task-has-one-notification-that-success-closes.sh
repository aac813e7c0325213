#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every daily -- sh -c 'date +%N; test -e repaired'
for _ in 1 2 3; do
  expect-failure systemctl --user start --wait proviso-task-a
  wait-until check-notification-count -gt 0
done
wait-until check-notification-count -eq 1
journalctl --user -p err | grep 'a failed'
touch repaired
proviso start a
wait-until check-notification-count -eq 0
wait-until expect-failure pgrep -x proviso
