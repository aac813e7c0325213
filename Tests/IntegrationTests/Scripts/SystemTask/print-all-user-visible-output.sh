#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

for name in a b; do
  proviso log $name
  proviso log $name --json
  expect-status 1 proviso log $name --output
  proviso task show $name --json
done
read_notifications
