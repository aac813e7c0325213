#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

install_package >/dev/null
cp -rP "$PROVISO_PROJECT/Tests/Fixtures/release-0.2.0/home/." .
chmod -R go-rwx .local/state
systemctl --user daemon-reload
systemctl --user start proviso-notices.path
wait-until check-notification-count -eq 1
dunstctl close-all
dunstctl history
