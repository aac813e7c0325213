#!/usr/bin/env bash
source "$PROVISO_PROJECT/Tests/ShellLibrary/prelude.sh"

cp "$PROVISO_PROJECT/.build/fixtures/scaffolded.so" ~/.local/share/proviso/plugins/
program=$(readlink -f /run/test/bin/proviso)
mkdir new
cp "$program" "$program"-host new/
mkdir bin
cp new/proviso bin/
