#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

hook=$1

git init -q --bare remote
git init -q -b main work
cd work
git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m a
printf '%secho the rest of the hook\n' "$hook" >.git/hooks/pre-push
chmod +x .git/hooks/pre-push
