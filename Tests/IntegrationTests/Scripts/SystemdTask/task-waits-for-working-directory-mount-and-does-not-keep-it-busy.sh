#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir disk
cd disk
proviso task add a --wait 1h --if mounted:~/disk --if path:ok --if 'command:test -e ok' -- touch ran
cd
proviso start a &
wait_for_match mounted proviso status a
mkdir full
touch full/ok
sudo mount --bind full disk
wait $!
test -e full/ran
sudo umount disk
proviso task add b --directory disk/in --whenever mounted:~/disk --settle 0 -- touch ran
mkdir full/in
sudo mount --bind full disk
wait_for_match succeeded proviso log b
test -e full/in/ran
wait-until sudo umount disk
