#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

run-as-user otheruser mkdir -m 777 /dev/shm/proviso-4242
proviso run --lock a -- sh -c '! proviso check --lock a'
find /dev/shm/proviso-4242 -mindepth 1 | wc -l
