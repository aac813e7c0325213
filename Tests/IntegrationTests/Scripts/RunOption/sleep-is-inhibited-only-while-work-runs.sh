#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

is_inhibited='systemd-inhibit --list | grep "sleep *backup is running *block"'
sh -c "! $is_inhibited"
touch ok
wait-until sh -c "$is_inhibited"
rm ok
wait-until sh -c "! $is_inhibited"
touch ok
wait-until sh -c "$is_inhibited"
proviso cancel backup
wait-until sh -c "! $is_inhibited"
