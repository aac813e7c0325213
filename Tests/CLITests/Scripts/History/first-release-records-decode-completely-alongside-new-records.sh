#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir -p .local/state/proviso
cp -r "$PROVISO_PROJECT/Tests/Fixtures/records-0.1.0/runs" .local/state/proviso/
proviso log --json | python3 "$PROVISO_PROJECT/Tests/Fixtures/compare_run_logs.py" "$PROVISO_PROJECT/Tests/Fixtures/records-0.1.0/log.json"
proviso check --if after:backup --unless after:broken --unless after:killed
proviso run --name killed -- true
proviso log killed | awk '/killed/ { print $4 }' | xargs
