#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

expect-failure sudo systemctl start --wait proviso-task-a
sudo touch /run/repaired
invoke-notification-action Retry
wait_for_match succeeded sudo proviso log --system a
sudo proviso log --system a --json
