#!/usr/bin/env bash
# Work that loses its network at a suspend is paused, and the same attempt continues when Wi-Fi reconnects.
set -euo pipefail
source ../guest/helpers.sh

proviso task add backup --every daily --wait 12h --while online --while connection:Home -- run-workload backup
advance_to_midnight
wait_until has_start_count 1 backup

# A delay inhibitor, such as a screen locker holds, lets Proviso observe the disconnection before the suspend.
systemd-run --quiet --unit inhibitor systemd-inhibit --mode delay --what sleep --who screen-locker sleep infinity
has_inhibitor() { [[ $(systemd-inhibit --list) == *screen-locker* ]]; }
wait_until has_inhibitor
suspend_until 07:00
wait_until --timeout 30 is_in_state paused backup

connect_wifi
wait_for_progress backup
finish_workload backup
wait_for_successes 1 backup
has_start_count 1 backup
output_equals 0 count_all_notifications
