#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir real share
echo KEY=value >real/vars
chmod 600 real/vars
bindfs -f --no-allow-other -o attr_timeout=0,entry_timeout=0 real share &
server=$!
trap 'kill -CONT $server; kill $server' EXIT
wait-until test -e share/vars
proviso task add a --every daily --env-file ~/share/vars -- true
kill -STOP $server
systemctl --user start proviso-task-a
proviso task list
wait-until bash -c '{ proviso status --json; proviso log --json; } | grep \"a\"'
