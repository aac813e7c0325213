#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

mkdir -p .config/proviso
sudo mount -t tmpfs -o size=64k,uid=4242,mode=700 test .config/proviso
proviso task add a -- echo old
cat >editor <<'END'
#!/bin/sh
sed -i s/old/new/ "$1"
cat /dev/zero >.config/proviso/filler
true
END
chmod +x editor
