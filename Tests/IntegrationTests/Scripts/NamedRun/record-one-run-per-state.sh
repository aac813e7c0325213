#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

expect-status 125 proviso run --name job --if connection:x -- true
expect-status 75 proviso run --name job --if path:/no -- true
expect-status 1 proviso run --name job -- false
expect-status 127 proviso run --name job -- secret
proviso run --name job --if path:/ -- true secret
