#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

set_locked_hint true
proviso task add a --every daily --if confirm:Go? --with timeout=3s -- touch ran
elapse_timer a
wait_for_match locked proviso status a
check-notification-count -eq 0
set_locked_hint false
wait-until check-notification-count -eq 1
wait_for_match unanswered proviso status a
set_locked_hint true
wait_for_match locked proviso status a
set_locked_hint false
invoke-notification-action Yes
wait-until test -e ran
