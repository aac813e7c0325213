#!/bin/sh
# Starts a child, a child in another session, an orphan with an empty environment, and a real daemon.
sleep 1001 &
setsid sleep 1002 &
(env -i setsid sleep 1003 &)
ssh-agent >/dev/null
touch started
wait
