#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

install_package >/dev/null
perl -l - ssh.service proviso-task-a.service <<'END' | xargs echo
our %nrconf;
do "/etc/needrestart/conf.d/proviso.conf";
for $unit (@ARGV) {
    print "exempt: $unit" if grep { $unit =~ /$_/ && !$nrconf{override_rc}{$_} } keys %{$nrconf{override_rc}};
}
END
