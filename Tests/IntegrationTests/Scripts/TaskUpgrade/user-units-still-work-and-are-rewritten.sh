#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

has_missed_run=$1
last_trigger=now
if $has_missed_run; then last_trigger='2 days ago'; fi

install_package
sudo rm /run/test/bin/proviso
stop_user_manager
cp -rP "$PROVISO_PROJECT/Tests/Fixtures/release-0.2.0/home/." .
chmod -R go-rwx .config/proviso .local/state backup.env
mkdir -p .local/share/systemd/timers
touch -d "$last_trigger" .local/share/systemd/timers/stamp-proviso-task-backup.timer
start_user_manager
touch camera
wait-until test -e imported
if ! $has_missed_run; then
  wait_for_task_state scheduled backup
  systemctl --user start proviso-task-backup
fi
wait_for_task_state waiting backup
restart_user_manager
touch mains
wait_for_task_state succeeded backup
test "$(wc -l <backup.log)" = 1
expect-status 1 grep -r from-timer .config/systemd
journalctl --user -p err | expect-status 1 grep 'state file'
