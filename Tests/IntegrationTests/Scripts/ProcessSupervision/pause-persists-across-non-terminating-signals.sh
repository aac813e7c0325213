#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

pkill_option_text=$1
read -r -a pkill_options <<<"$pkill_option_text"

kill -HUP "$(cat pid)"
kill -CONT "$(cat pid)"
pkill -CONT "${pkill_options[@]}" '^sh -c while'
sleep 0.2
expect_ticks_stopped
