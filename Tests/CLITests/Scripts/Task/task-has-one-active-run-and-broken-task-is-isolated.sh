#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

disable_session_bus
proviso task add "$LOCK" --wait 1h --if path:ok -- true
echo junk >.config/proviso/tasks/bad.task
proviso start "$LOCK" &
wait_for_match 'waiting.*path:ok' proviso task list
proviso start "$LOCK" || echo "[$?]"
touch ok
wait $!
proviso task list | tr -s ' '
proviso complete -- start b
proviso task remove "$LOCK"
proviso log "$LOCK" | grep -c succeeded
