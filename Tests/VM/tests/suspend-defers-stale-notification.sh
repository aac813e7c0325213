#!/usr/bin/env bash
# A --stale limit that passed during a suspend raises no notification if the task succeeds soon after the resume.
set -euo pipefail
source ../guest/helpers.sh

proviso task add backup --every daily --wait 12h --if online --stale 3d -- true
proviso start backup

suspend_until '+4 days'
wait_until is_in_state waiting backup
assert_holds_for 5 output_equals 0 count_all_notifications
connect_wifi
wait_for_successes 2 backup
output_equals 0 count_all_notifications
