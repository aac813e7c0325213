#!/usr/bin/env bash
# A LUKS volume on a USB disk that was unplugged while mounted is no longer mounted, by label or by mount point.
set -euo pipefail
source ../guest/helpers.sh

attach_usb_disk
echo secret >/run/luks-key
cryptsetup luksFormat --batch-mode --pbkdf pbkdf2 --pbkdf-force-iterations 1000 /dev/sda /run/luks-key
cryptsetup open --key-file /run/luks-key /dev/sda backup
mkfs.ext4 -q -L Backup /dev/mapper/backup
mount --mkdir /dev/mapper/backup /srv/backup
wait_until proviso check --if mounted:LABEL=Backup --if mounted:/srv/backup

detach_usb_disk
if dd if=/dev/zero of=/srv/backup/file count=1 conv=fsync status=none; then
  fail_test 'expected a write to /srv/backup to fail after the disk was unplugged'
fi
wait_until --timeout 20 proviso check --unless mounted:LABEL=Backup --unless mounted:/srv/backup
