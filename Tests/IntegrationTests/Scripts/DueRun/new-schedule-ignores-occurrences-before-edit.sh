#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso task add a --every yearly -- touch ran
backdate_schedule a
EDITOR='sed -i s/yearly/daily/' proviso task edit a
systemctl --user start proviso-timer-a
wait_for_task_service_exit a
wait_for_task_state scheduled a
test ! -e ran
