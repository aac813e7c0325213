#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

disable_session_bus
proviso task add "$LOCK" -- true
proviso start "$LOCK"
cd .config/proviso/tasks
echo 'while "ac-power"' >>"$LOCK".task
expect-status 125 proviso start "$LOCK"
echo junk >>"$LOCK".task
proviso task list | tr -s ' '
