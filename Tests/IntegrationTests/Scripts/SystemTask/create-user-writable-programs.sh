#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

cp /bin/true /bin/sh .
echo A=1 >./env
sudo ln -s ~/true /opt/link
echo '#!/home/tester/sh' | sudo install /dev/stdin /opt/script
echo '#!/usr/bin/env mysh' | sudo install /dev/stdin /opt/job
sudo ln -s ~/sh /usr/local/bin/mysh
