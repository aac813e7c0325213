#!/usr/bin/env bash
# At the next login, a run that was waiting at shutdown resumes, and an interrupted one is repeated without its retry delay.
set -euo pipefail
source ../guest/helpers.sh

if ((BOOT_COUNT == 1)); then
  set_ac_power off
  proviso task add waiting-task --every daily --wait 12h --if ac-power -- true
  proviso task add running-task --every daily --retry 3 --retry-delay 1h -- run-workload backup
  advance_to_midnight
  wait_until is_in_state waiting waiting-task
  wait_until has_start_count 1 backup
  reboot_guest
fi

set_ac_power on
log_in
wait_until has_start_count 2 backup
finish_workload backup
wait_for_successes 1 running-task
wait_for_successes 1 waiting-task
has_start_count 2 backup
output_equals 0 count_all_notifications
