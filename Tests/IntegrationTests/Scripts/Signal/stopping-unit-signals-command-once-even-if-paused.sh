#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

kill_mode=$1
is_paused=$2

systemd-run --user -q -u job -d -p KillMode="$kill_mode" -p TimeoutStopSec=1h /run/test/bin/proviso run --name job --while path:ok --on-loss pause -- \
  ./counter
wait_for_signal_counter
if $is_paused; then
  rm ok
  wait_for_match paused proviso status
fi
systemctl --user stop job
expect_one_sigterm
