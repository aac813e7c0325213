import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct HistoryTests {
    let historyDirectory: String = ".local/state/proviso/runs/history"

    /// Returns a script that sets the start time of the records of `a` to `time`, in the syntax of `date -d`.
    private func makeBackdateScript(to time: String) -> String {
        "sed -i -E \"s/(startedExactly.:)[0-9.]+/\\1$(date -d '\(time)' +%s)/\" \(historyDirectory)/a/*"
    }

    @Test func redundantRunDoesNotAffectAfter() async throws {
        try await CLITestEnvironment.withInstance { environment in
            let run = "proviso run --name a"
            let checkAfter = "proviso check --if after:a"
            try await environment.expectScript(
                "\(run) -- true; expect-failure \(run) --if overdue:1d --if confirm:Go? --with via=terminal --no-prompt -- true; \(checkAfter)",
                exitCode: 1)
            try await environment.expectScript(
                "\(run) -- true; expect-status 75 \(run) --if overdue:1d -- true; \(checkAfter)",
                outputContains: "not run"
            )
            try await environment.expectScript(
                scriptFile("redundant-run-does-not-affect-after"), outputContains: "held by")
            try await environment.expectScript(
                "expect-status 75 proviso run --name b --lock $LOCK -- \(run) --lock $LOCK -- true; \(checkAfter)",
                exitCode: 1,
                outputContains: "'blocked'")
            try await environment.expectScript(
                "\(run) -- true; expect-status 75 \(run) --if overdue:1d --if path:no -- true; \(checkAfter)",
                exitCode: 1,
                outputContains: "'blocked'")
        }
    }

    @Test(arguments: [
        ("-22 hours -40 minutes", "1d", 1), ("-23 hours", "1d", 0), ("-94 seconds", "2m", 1),
        ("-115 seconds", "2m", 0), ("+1 year", "1d", 0),
    ])
    func overdueCountsFromStartWithEarlyMargin(start: String, age: String, code: Int32) async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "proviso run --name a -- true; \(makeBackdateScript(to: start)); proviso check --name a --if overdue:\(age)",
                exitCode: code)
        }
    }

    @Test func overdueCanReferToAnotherRun() async throws {
        try await CLITestEnvironment.withInstance { environment in
            let warnIfOverdue = "proviso run --if overdue:7d --with of=Backup -- echo stale"
            try await environment.expectScript(
                "\(warnIfOverdue); \(warnIfOverdue); proviso run --name backup -- true; \(warnIfOverdue)",
                exitCode: 75,
                outputContains: "stale\nstale\n")
        }
    }

    @Test func recordOrderIsIndependentOfClock() async throws {
        try await CLITestEnvironment.withInstance { environment in

            try await environment.expectScript(
                scriptFile("record-order-is-independent-of-clock"), exitCode: 1,
                outputContains: "a succeeded b succeeded a failed")
        }
    }

    @Test func unexpectedAndCorruptFilesAreReportedAndSkipped() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("unexpected-and-corrupt-files-are-reported-and-skipped"),
                outputContains: "history/notes.txt is not a run record", "a/x.json is not a run record",
                "is damaged",
                "\n2\n")
        }
    }

    @Test func firstReleaseRecordsDecodeCompletelyAlongsideNewRecords() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("first-release-records-decode-completely-alongside-new-records"),
                outputContains: "interrupted succeeded")
        }
    }
}
