#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch ok
sudo systemd-run -q -u job -d --uid tester -p TimeoutStopSec=1h /run/test/bin/proviso run --name job --grace 1s \
  --while path:ok --on-loss pause -- env --ignore-signal=TERM sleep 1001
wait_for_sleep_count 1
rm ok
wait_for_match paused proviso status
sudo systemctl stop job
wait_for_sleep_count 0
