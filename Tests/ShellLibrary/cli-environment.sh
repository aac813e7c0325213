# shellcheck shell=bash
# source cli-environment.sh PROJECT_DIRECTORY TEST_EXECUTABLE HOME_DIRECTORY   Sets up the environment of a CLI test.
cd "$3" || exit
unset "${!XDG_@}"
export PROVISO_PROJECT=$1
export PATH=${2%/*}:$1/Tests/Container/bin:$PATH
export HOME=$PWD

# The lock directory in /dev/shm is shared by all tests, so LOCK is a lock or task name that is unique to this one.
LOCK=test-${PWD##*-}
export LOCK=${LOCK,,}

# Proviso also creates lock files in the home directory of the passwd entry, regardless of HOME. nss_wrapper replaces
# that entry. The files are written once, because other scripts of the test may be reading them.
export NSS_WRAPPER_PASSWD=$HOME/.passwd
export NSS_WRAPPER_GROUP=$HOME/.group
if [[ ! -e $NSS_WRAPPER_PASSWD ]]; then
  echo "tester:x:$(id -g):" >"$NSS_WRAPPER_GROUP"
  echo "tester:x:$UID:$(id -g)::$HOME:/bin/bash" >"$NSS_WRAPPER_PASSWD"
fi
export LD_PRELOAD=libnss_wrapper.so${LD_PRELOAD:+:$LD_PRELOAD}
if [[ $(getent passwd "$UID") != *":$HOME:"* ]]; then
  report_failed_step "$LINENO" 1 "cannot preload libnss_wrapper.so; install the package libnss-wrapper"
fi
