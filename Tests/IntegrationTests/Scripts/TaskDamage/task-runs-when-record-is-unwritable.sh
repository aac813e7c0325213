#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir -p .local/state
sudo mount -t tmpfs -o size=1m,mode=700,uid=$UID test .local/state
proviso task add a --every daily -- rm -f .local/state/filler
proviso start a
expect-failure cp /dev/zero .local/state/filler 2>/dev/null
proviso start a
test ! -e .local/state/filler
expect-failure cp /dev/zero .local/state/filler 2>/dev/null
systemctl --user start --wait proviso-task-a
test ! -e .local/state/filler
wait_for_task_state scheduled a
