#!/usr/bin/env bash
# A system task that was waiting at shutdown resumes at boot, without a login.
set -euo pipefail
source ../guest/helpers.sh

if ((BOOT_COUNT == 1)); then
  set_ac_power off
  run_as_tester sudo proviso task add --system trim --every daily --wait 12h --if ac-power -- true
  advance_to_midnight
  wait_until is_in_state waiting trim --system
  reboot_guest
fi

wait_until is_in_state waiting trim --system
output_equals 0 count_successes trim --system
set_ac_power on
wait_for_successes 1 trim --system
