#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

run-as-user root run-make install
mkdir Documents
configure-network managed 1
set-power-supply unplug
control-daemon start upower
