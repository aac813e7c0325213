#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

disable_session_bus
proviso task add "$LOCK" -- echo old
EDITOR='sed -i "1i junk"' expect-status 125 proviso task edit "$LOCK"
cd .config/proviso/tasks
touch -d '1 minute ago' "$LOCK".edit
sed -i s/old/new/ "$LOCK".task
EDITOR=true proviso task edit "$LOCK"
grep junk "$LOCK".edit~
proviso start "$LOCK"
