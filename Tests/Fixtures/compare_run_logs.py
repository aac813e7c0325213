"""compare_run_logs.py EXPECTED_FILE: asserts that the `proviso log --json` output on stdin equals EXPECTED_FILE."""

import json
import sys


def normalize_runs(runs: list) -> list:
    """Drops the end time of interrupted runs: it is the record's mtime, which git does not store."""
    return [
        {**run, "ended": None} if run["state"] == "interrupted" else run
        for run in sorted(runs, key=lambda run: run["pid"])
    ]


with open(sys.argv[1]) as expected_file:
    assert normalize_runs(json.load(sys.stdin)) == normalize_runs(json.load(expected_file))
