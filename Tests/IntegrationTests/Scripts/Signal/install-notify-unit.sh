#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

unit=$1

mkdir -p .config/systemd/user .local/bin
ln -s /run/test/bin/proviso .local/bin/
printf '#!/bin/sh\nsystemd-notify --ready; exec sleep 1000\n' >.local/bin/sync-daemon
chmod +x .local/bin/sync-daemon
printf %s "$unit" >.config/systemd/user/sync.service
