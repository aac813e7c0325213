#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add sync --every daily --if online -- touch synced
proviso task add other --every daily --if command:false -- touch ran
elapse_timer sync
elapse_timer other
wait_for_task_state waiting sync
wait_for_match blocked proviso log other
wait_for_task_service_exit other
configure-network static 1
wait-until test -e synced
test ! -e ran
