#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

RANDOM=1
signals=(KILL TERM INT HUP STOP USR1)
for i in $(seq 200); do
  options=(--while path:/)
  if ((i % 2 == 1)); then options+=(--name job); fi
  env --default-signal proviso run --lock one --wait forever "${options[@]}" -- \
    sh -c 'exec 9>inside; flock -n 9 || touch overlap; sleep 0.04 & sleep 0.02; echo >>ran' 2>/dev/null &
  pids[i]=$!
done
for _ in $(seq 40); do
  # Any of these processes may have exited already.
  subreaper=$(pgrep -n Proviso-keeper || true)
  owner=$(ps -o ppid= -p "$subreaper" | grep -vw 1 || true)
  read -r -a targets <<<"${pids[RANDOM % 200 + 1]} $owner $owner $subreaper"
  signal=${signals[RANDOM % 6]}
  target=${targets[RANDOM % 4]:-}
  kill "-$signal" "$target" || true
  sleep 0.05
  kill -CONT "$target" || true
done 2>/dev/null
wait
proviso check --lock one --wait 60s
test ! -e overlap
test "$(wc -l <ran)" -ge 160
