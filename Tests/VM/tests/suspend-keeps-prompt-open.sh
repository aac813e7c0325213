#!/usr/bin/env bash
# A prompt timeout counts awake time only, so the same prompt can be answered after a longer suspend.
set -euo pipefail
source ../guest/helpers.sh

proviso task add backup --every daily --wait 12h --if 'confirm:Back up now?' --with timeout=10m -- true
advance_to_midnight
wait_until output_equals 1 count_displayed_notifications

suspend_until '+1 hour'
# No prompt ends in the 60 s resume window, so only a longer interval detects an expired timeout.
assert_holds_for 65 output_equals 1 count_displayed_notifications
# dunst counts suspend and expires the notification, which Proviso shows again. The prompt itself must not have ended.
grep -E '"unansweredPromptCount" ?: ?0' /home/tester/.local/state/proviso/tasks/backup.json
proviso answer yes
wait_for_successes 1 backup
