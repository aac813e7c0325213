#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso run --name a --lock "$LOCK" -- sh -c 'touch started; wait-until test -e go' &
wait-until test -e started
expect-status 75 proviso run --name a --lock "$LOCK" -- true
touch go
wait $!
records=(.local/state/proviso/runs/history/a/*)
rm "${records[-1]}"
proviso check --if after:a
