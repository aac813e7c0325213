#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

umask 022
mkdir -p .local/share/proviso/plugins
cp /bin/true .local/share/proviso/plugins/always
echo "{exclusions: ['$LOCK']}" >.local/share/proviso/plugins/always.json
proviso run --lock "$LOCK" -- sh -c 'touch held; wait-until test -e free' &
wait-until test -e held
proviso run --name a --whenever always --settle 0 -- touch ran &
wait_for_match lock: proviso status a
touch free
wait-until test -e ran
kill $!
