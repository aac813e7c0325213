#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

documented_setup=$1

printf '#!/bin/sh\ntouch started; wait-until test -e finish' >backup
chmod +x backup
eval "$documented_setup"
set-power-supply unplug
control-daemon start upower
wait-until pkaction -a org.example.backup
