#!/usr/bin/env bash
# A run whose time passed during a suspend waits for Wi-Fi without --wait.
set -euo pipefail
source ../guest/helpers.sh

proviso task add backup --every daily --if online -- true
suspend_until 'tomorrow 07:00'
wait_until is_in_state waiting backup
connect_wifi
wait_for_successes 1 backup
