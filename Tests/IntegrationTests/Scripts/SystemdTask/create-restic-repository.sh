#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir -p Documents .config/restic
echo text >Documents/a
configure-network managed 1
set-power-supply plug
printf 'RESTIC_REPOSITORY=/home/tester/repo\nRESTIC_PASSWORD=secret\n' >.config/restic/env
mapfile -t variables <.config/restic/env
env "${variables[@]}" restic -q init
