#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

wait_for_sleep_count 1
sudo touch /hold
wait-until test -e /held
sudo sed -i /allow/d /etc/proviso/tasks/{c,d}.task
sudo mount --bind ~ /mnt
