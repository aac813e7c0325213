#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso run --name a -- sh -c 'touch started; exec sleep 4321' &
wait-until test -e started
kill -KILL $!
wait $! || test $? = 137
proviso status a | grep running
proviso cancel a
wait-until expect-failure pgrep -fx 'sleep 4321'
