#!/bin/sh
# The argument is $1, and an option KEY is $PROVISO_OPTION_KEY. The first line of stdout is the reason.
# Exit with 0 for satisfied, 1 or 75 for unmet, 77 for refused, and anything else for unknown.
# Exit status 1 also means unknown if the plugin wrote to stderr.
if [ -d "$1" ]; then
    echo "$1 is a directory"
else
    echo "$1 is not a directory"
    exit 1
fi
