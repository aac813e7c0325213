#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

invoke-notification-action No
wait_for_match 'tester answered no' sudo proviso log a
invoke-notification-action Later
wait_for_match 'postponed for' sudo journalctl -u proviso-task-a
