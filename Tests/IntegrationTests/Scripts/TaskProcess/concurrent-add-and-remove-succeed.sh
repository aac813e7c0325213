#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add t0 --every daily -- true
for i in 1 2 3 4 5 6; do
  proviso task remove t$((i - 1)) &
  proviso task add t$i --every daily -- true
  wait $!
  systemctl --user is-active proviso-notices.path proviso-task-t$i.timer | expect-status 1 grep -vx active
done
