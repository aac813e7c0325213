#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir real share
touch real/file
proviso task add a --every daily -- bindfs --no-allow-other real share
systemctl --user start --wait proviso-task-a
test -e share/file
proviso start system
wait-until bash -c '! systemctl --all | grep -E "proviso-(task|request).*system.*(running|deactivating)"'
test -e /mnt/passwd
proviso task add b --every daily -- sh -c 'setsid -f sleep 4321 >/dev/null 2>&1; false'
expect-failure systemctl --user start --wait proviso-task-b
wait-until expect-failure pgrep -fx 'sleep 4321'
