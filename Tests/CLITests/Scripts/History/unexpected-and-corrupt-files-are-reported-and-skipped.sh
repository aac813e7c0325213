#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

proviso run --name a -- true
cd .local/state/proviso/runs/history
touch notes.txt a/notes.txt ../active/notes ../active/a/x.json
mkdir a/2.x-1-1-1.failed.json
mkfifo a/3.x-1-1-1.failed.json
echo junk | tee ../order >a/1.x-1-1-1.succeeded.json
cd
proviso run --name a --unless overdue:1d -- true
proviso status
proviso check --if after:a
proviso log | grep -c succeeded
