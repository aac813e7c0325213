#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

install_package
sudo cp -rP --no-preserve=mode "$PROVISO_PROJECT/Tests/Fixtures/release-0.2.0/root/." /
sudo chmod -R go-rwx /var/lib/proviso
sudo systemctl daemon-reload
sudo systemctl start proviso-task-trim.timer proviso-task-trim
wait_for_match_count 3 succeeded sudo /usr/bin/proviso log --system trim
systemctl is-enabled proviso-resume
systemctl is-active proviso-task-trim.timer
expect-status 1 grep -r from-timer /etc/systemd/system
