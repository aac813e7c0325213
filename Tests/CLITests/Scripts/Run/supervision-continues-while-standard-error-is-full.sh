#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

touch ok
mkfifo errors
exec 3<>errors
proviso run --name a --while path:ok --on-loss pause -- sh -c 'cat /dev/zero >&2' 2>errors &
wait_for_match running proviso status
sleep 0.2
rm ok
wait_for_match paused proviso status
touch ok
wait_for_match running proviso status
proviso cancel a
wait $! || exit
