#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir disk
proviso task add nightly --every daily --description $'100% "$x" \\' -- true
proviso task add disk --whenever mounted:disk --settle 0 -- true
sudo mount -t tmpfs test disk
wait_for_match_count 1 succeeded proviso log disk
sudo umount disk
wait-until sh -c 'systemctl --user status proviso-trigger-disk | tail -n 1 | grep waiting'
stop_user_manager
backdate_schedule nightly
start_user_manager
wait_for_match_count 1 succeeded proviso log nightly
sudo mount -t tmpfs test disk
wait_for_match_count 2 succeeded proviso log disk
systemctl --user show -P Description proviso-task-nightly
systemd-analyze --user verify .config/systemd/user/proviso-*
proviso task list | tr -s ' '
