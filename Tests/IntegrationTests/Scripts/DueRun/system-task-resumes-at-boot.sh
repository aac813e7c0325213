#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

sudo systemctl start proviso-task-a
wait_for_match waiting sudo proviso status --system a
sudo systemctl stop proviso-task-a
sudo touch /run/mains
test ! -e /run/ran
systemctl is-enabled proviso-resume
sudo systemctl restart proviso-resume
wait-until test -e /run/ran
