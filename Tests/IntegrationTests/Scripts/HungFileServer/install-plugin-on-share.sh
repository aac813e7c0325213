#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

time_limit=$1

mount_nested_share
cd real/proviso/plugins
printf '#!/bin/sh\nexit 0\n' >remote
chmod +x remote
echo '{"timeLimit": "'"$time_limit"'", "interval": "2s"}' >remote.json
