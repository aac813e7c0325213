#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

disable_session_bus
proviso task add "$LOCK" --env HOME="$PWD"/else --env XDG_STATE_HOME="$PWD"/where -- printenv HOME
proviso start "$LOCK"
proviso log "$LOCK"
test ! -e where
