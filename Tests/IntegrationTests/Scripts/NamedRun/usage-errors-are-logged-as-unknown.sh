#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

expect-status 125 proviso run --name b --if gone -- true
expect-status 125 proviso run --name b --wait 5 -- true
proviso log b | grep -c 'blocked (unknown)' | grep -x 2
