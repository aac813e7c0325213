import Glibc
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct RunTests {
    @Test(arguments: [
        ("exit 0", 0, ""), ("exit 1", 1, "unmet"), ("echo ' ' >&2; exit 1", 1, "unmet"),
        ("echo busy >&2; exit 75", 1, "busy"),
        ("nosuch | grep -q x", 255, "exit with 75"), ("echo broken >&2; exit 1", 255, "broken"),
        ("exit 2", 255, "status 2"),
    ])
    func commandErrorIsUnknownNotUnmet(script: String, code: Int32, text: String) async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "proviso check --if \"command:\(script)\"", exitCode: code, outputContains: text)
            try await environment.expectScript(
                "proviso check --unless \"command:\(script)\"", exitCode: code == 255 ? 255 : 1 - code)
        }
    }

    @Test func usageErrorsReportRemedy() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                "EMPTY=; proviso check $EMPTY", exitCode: 255, outputContains: "no condition was given")
            try await environment.expectScript(
                "proviso check --wait 1s --no-prompt", exitCode: 255, outputContains: "no condition was given"
            )
            try await environment.expectScript(
                "proviso check --name a --if overdue:1M", exitCode: 255, outputContains: "1m", "30d")
            try await environment.expectScript(
                "proviso run --grace soon -- true", exitCode: 125, outputContains: "not a duration")
        }
    }

    @Test func usageErrorInNamedRunIsLogged() async throws {
        try await CLITestEnvironment.withInstance { environment in
            for arguments in [
                "--while path:/ --on-loss puase -- true", "--wat -- true", "--if nope -- true",
                "stray -- true", "--blocked-status x -- true", "",
            ] {
                try await environment.expectScript(
                    scriptFile("usage-error-in-named-run-is-logged", arguments)
                )
            }
        }
    }

    @Test func descriptorExhaustionIsNotAttributedToCommand() async throws {
        try await CLITestEnvironment.withInstance { environment in
            for limit in 4...24 {
                let result = try await environment.start(
                    "ulimit -n \(limit); exec proviso run --lock $LOCK --name a -- true"
                ).waitForExit()
                #expect(
                    result.code == 0 || (result.code == 125 && result.errorOutput.contains("ulimit -n")),
                    "\(limit): \(result)")
                #expect(result.code == 0 || limit < 24)
            }
        }
    }

    @Test func manyChecksSucceedUnderSoftLimitThatCommandInherits() async throws {
        try await CLITestEnvironment.withInstance { environment in
            for option in ["", "--name a"] {
                try await environment.expectScript(
                    "ulimit -Sn 300; proviso run \(option) $(printf -- '--if command:true %.0s' {1..150}) -- sh -c 'echo \"[$(ulimit -Sn)]\"'",
                    outputContains: "[300]")
            }
        }
    }

    @Test func supervisionContinuesWhileStandardErrorIsFull() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("supervision-continues-while-standard-error-is-full"), exitCode: 143)
        }
    }

    @Test func lowestSlotCountApplies() async throws {
        try await CLITestEnvironment.withInstance { environment in
            let oneSlot = "--lock $LOCK"
            let twoSlots = "--lock $LOCK --with slots=2"
            try await environment.expectScript(
                "proviso run \(oneSlot) -- proviso check \(twoSlots)", exitCode: 1)
            try await environment.expectScript(
                "proviso run \(twoSlots) -- proviso check \(oneSlot)", exitCode: 1)
            try await environment.expectScript(
                "proviso run \(twoSlots) -- proviso run \(twoSlots) -- sh -c '! proviso check --lock $LOCK --with slots=3'"
            )
        }
    }

    @Test func waitForLockHeldByEnclosingRunIsRejected() async throws {
        try await CLITestEnvironment.withInstance { environment in
            let innerRun = "proviso run --wait 1h --lock $LOCK -- true"
            try await environment.expectScript(
                "proviso run --lock $LOCK -- \(innerRun)", exitCode: 125, outputContains: "would never end")
            try await environment.expectScript(
                "proviso run --lock $LOCK --while path:/ -- sh -c '(\(innerRun) &); sleep 0.5'",
                outputContains: "would never end")
        }
    }

    @Test func verdictsAreReevaluatedAfterAnotherRunHeldLock() async throws {
        try await CLITestEnvironment.withInstance { environment in
            try await environment.expectScript(
                scriptFile("verdicts-are-reevaluated-after-another-run-held-lock"), exitCode: 75,
                outputContains: "2\n")
        }
    }
}
