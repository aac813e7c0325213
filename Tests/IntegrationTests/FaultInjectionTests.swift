import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

/// Injects each fault at each stage of a run that uses every subsystem.
@Suite(.requiresContainer)
struct FaultInjectionTests {
    enum Stage: CaseIterable {
        case evaluating
        case authenticating
        case confirming
        case waiting
        case running
    }

    enum Service: String, CaseIterable {
        case systemBus = "system-bus"
        case sessionBus = "session-bus"
        case polkit
        case dunst
        case logind

        /// The service's bus name, and the condition that must be reported when the service fails.
        var identifiers: (busName: String?, condition: String) {
            switch self {
            case .systemBus: (nil, "screen-locked")
            case .sessionBus: (nil, "confirm:Go?")
            case .polkit: ("--system org.freedesktop.PolicyKit1", "polkit:org.example.test")
            case .dunst: ("--session org.freedesktop.Notifications", "confirm:Go?")
            case .logind: ("--system org.freedesktop.login1", "screen-locked")
            }
        }

        var account: String { self == .dunst ? "tester" : self == .polkit ? "polkitd" : "root" }

        var dependents: String { self == .systemBus ? "polkit logind" : self == .sessionBus ? "dunst" : "" }
    }

    enum Fault: Equatable {
        case killed(Service)
        case restarted(Service)
        case frozen(Service)
        case wrongType(Service)
        case signal(Int32)
        case readOnlyState
        case fullState
        case closedStandardError

        static let all: [Fault] =
            Service.allCases.flatMap {
                [.killed($0), .restarted($0), .frozen($0)]
                    + ($0.identifiers.busName == nil ? [] : [.wrongType($0)])
            }
            + [SIGINT, SIGTERM, SIGHUP, SIGKILL].map(signal) + [
                .readOnlyState, .fullState, .closedStandardError,
            ]

        func script(pid: Int32) -> String {
            switch self {
            case .killed(let service): "control-daemon kill \(service.rawValue)"
            case .frozen(let service): "control-daemon freeze \(service.rawValue)"
            case .restarted(.logind): "sudo systemctl restart systemd-logind"
            case .restarted(let service):
                "control-daemon kill \(service.dependents) \(service.rawValue); control-daemon start \(service.rawValue) \(service.dependents)"
            case .wrongType(let service):
                "control-daemon kill \(service.rawValue); run-as-user \(service.account) python3 $PROVISO_PROJECT/Tests/Fixtures/fake_service.py \(service.identifiers.busName ?? "")"
            case .signal(let number): "kill -\(number) \(pid)"
            case .readOnlyState: "run-as-user root mount -o remount,ro state"
            case .fullState: "expect-failure cat /dev/zero >state/fill"
            case .closedStandardError: "pkill -f '^cat errors'"
            }
        }
    }

    @Test(arguments: Fault.all, Stage.allCases)
    func failsClosedAndLeaksNoResources(fault: Fault, stage: Stage) async throws {
        try await withTestContainer(.dunst, fault, stage) {
            let run = try await startRun(until: stage)
            // Proviso is stopped during the injection, so that it cannot time out before the fault occurs.
            try await runScriptOrThrow(
                "kill -STOP \(run.pid); \(fault.script(pid: run.pid)); touch proceed; kill -CONT \(run.pid) || true"
            )
            let (codes, cause) = expectedResult(for: fault, at: stage)
            if stage == .running, codes == [0] { try await runScriptOrThrow("touch finish") }
            let result = try await run.waitForExit()
            #expect(codes.contains(result.code), "\(result)")
            try await expectScript(
                "wait-until sh -c '! pgrep -r S,R,T -f \"^(cat errors|[Pp]roviso|sleep 1234|pkttyagent)|plugins/gatekeepe[r]\"'"
            )
            let finalMessage = run.combinedOutput.split(separator: "\n").filter {
                !$0.contains("waiting for")
            }
            .joined()
            // Either of the system bus's two conditions may have received its reply just before the fault.
            let reportsPolkit =
                fault == .frozen(.systemBus) && finalMessage.contains(Service.polkit.identifiers.condition)
            #expect(cause.isEmpty || finalMessage.contains(cause) || reportsPolkit, "\(run.combinedOutput)")
            try await expectScript("test -e ran", exitCode: stage == .running ? 0 : 1)
            try await expectScript(
                "proviso check --lock job; XDG_STATE_HOME=~/state proviso status",
                outputContains: "No named run")
            try await expectNoPrompt(after: fault, at: stage)
        }
    }

    /// Starts the run and advances it to `stage`. The prompt is confirmed only for `.running`.
    private func startRun(until stage: Stage) async throws -> Shell {
        try await installPlugin(
            "gatekeeper", "touch evaluating; \(stage == .evaluating ? "wait-until test -e proceed" : "")",
            manifest: "{watch: 'sleep 1234; true'}")
        try await runScriptOrThrow(
            "mkdir state; mkfifo errors; run-as-user root mount -t tmpfs -o size=256k,uid=4242 test state"
        )
        let timeout = stage == .running ? "60s" : "4s"
        let run = try Shell(
            scriptFile("start-run", "\(stage)", timeout))
        switch stage {
        case .evaluating: try await runScriptOrThrow("wait-until test -e evaluating")
        case .authenticating: try await runScriptOrThrow("wait-until grep begin agent.log")
        case .confirming: try await runScriptOrThrow("wait-until check-notification-count -eq 1")
        case .waiting: try await run.wait(for: "waiting for")
        case .running:
            try await runScriptOrThrow(
                "invoke-notification-action Yes; wait-until test -e ran; wait-until pgrep -f '^sleep 1234'")
        }
        return run
    }

    /// Returns the acceptable exit codes, and the text that the final message must contain.
    private func expectedResult(for fault: Fault, at stage: Stage) -> (codes: [Int32], cause: String) {
        // A prompt timeout exits with 75. An evaluation that the wait deadline cancels exits with 125.
        let blockedCodes: [Int32] = stage == .running ? [0] : [75, 125]
        switch fault {
        case .signal(let number):
            return (
                [128 + number],
                stage == .running || [SIGINT, SIGKILL].contains(number) ? "" : "signal \(number)"
            )
        case .readOnlyState, .fullState:
            return (blockedCodes, fault == .fullState ? "No space left" : "Read-only")
        case .closedStandardError:
            return (blockedCodes, "")
        case .restarted(let service) where stage == .running && service == .logind:
            // logind is available again before it is queried, so no loss is observable.
            return ([0], "")
        case .killed(let service), .restarted(let service), .wrongType(let service):
            guard stage != .running else {
                // logind loses its sessions when it restarts with the bus.
                return service.identifiers.condition == "screen-locked" ? ([76], "screen-locked") : ([0], "")
            }
            return fault == .restarted(service)
                ? (blockedCodes, "not run") : ([125], service.identifiers.condition)
        case .frozen(let service):
            // A frozen service emits no signal, so a running command continues.
            return (blockedCodes, stage == .running ? "" : service.identifiers.condition)
        }
    }

    private func expectNoPrompt(after fault: Fault, at stage: Stage) async throws {
        switch fault {
        case .signal(SIGKILL), .killed(.dunst), .killed(.sessionBus), .wrongType(.dunst):
            break
        case .frozen(let service):
            try await expectScript(
                "control-daemon thaw \(service.rawValue); wait-until check-notification-count -eq 0")
        default:
            try await expectScript("check-notification-count -eq 0")
            guard stage == .authenticating, case .signal = fault else { return }
            try await expectScript("wait-until grep cancel agent.log")
        }
    }
}
