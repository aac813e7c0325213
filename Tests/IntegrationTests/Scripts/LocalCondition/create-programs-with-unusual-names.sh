#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

cp /bin/sleep a-program-with-a-long-name
printf '#!/bin/sh\nsleep 1000\n' >a-script-with-a-long-name.sh
chmod +x a-*
cp /bin/sleep $'\xff'
