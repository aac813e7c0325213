#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

disable_session_bus
proviso run --name b --stale 100ms --wait 1h --if path:no -- true 2>stderr.log &
wait-until grep 'no success for 100ms' stderr.log
kill $!
