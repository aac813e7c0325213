#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

verb=$1

proviso task add a --every daily --wait 1h --if path:go -- true
systemctl --user start proviso-task-a
wait_for_match path:go proviso status a
proviso task "$verb" a
proviso log a
wait-until sh -c '! systemctl --user --all | grep proviso-.*-a'
