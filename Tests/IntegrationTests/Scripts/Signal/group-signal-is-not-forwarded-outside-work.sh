#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

for i in $(seq 20); do
  strace -o trace"$i" -e trace=kill setsid proviso run --lock a -- sleep 1001 &
  wait-until pgrep Proviso-witness
  kill -- "-$(pgrep -x proviso)"
  wait
done 2>/dev/null
cat trace* | grep -c 'killed by SIGTERM'
expect-status 1 grep -E '^kill.-?[01],' trace*
