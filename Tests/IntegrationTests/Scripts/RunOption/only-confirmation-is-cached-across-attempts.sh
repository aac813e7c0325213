#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

invoke-notification-action Yes &
expect-status 1 fake-polkit-agent approve proviso run --retry 2 --retry-delay 10ms --if polkit:org.example.test.auth --if confirm:Go? -- \
  false
test "$(grep -c begin agent.log)" = 3
