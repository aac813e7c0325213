import Glibc
import Proviso
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

/// The desktop or notification daemon that a test container runs.
enum Desktop: String {
    case none
    /// dunst, with a menu command that `invoke-notification-action` controls.
    case dunst
    case stockDunst = "stock-dunst"
    case xfce
    case gnome
    case plasma
    case swaync
    case mako
}

/// The name of the container's image, or `nil` if the container cannot boot on this host.
private let containerImage: String? = environmentValue("PROVISO_CONTAINER_IMAGE")

extension Trait where Self == ConditionTrait {
    static var requiresContainer: ConditionTrait {
        .enabled(if: containerImage != nil, "requires the test container; run make test")
    }

    static var requiresDesktops: ConditionTrait {
        .enabled(if: containerImage == "desktops", "requires the desktops image; run make test-desktops")
    }
}

/// Limits the number of concurrent containers. A container is mostly idle, so there are two per CPU. A full
/// desktop needs one CPU.
private let containerQueue: AsyncOperationQueue = AsyncOperationQueue(
    maxConcurrent: (containerImage == "desktops" ? 1 : 2) * sysconf(Int32(_SC_NPROCESSORS_ONLN)))

/// Runs `body` in a new container, as an unprivileged user with a session on seat0.
///
/// It executes the test binary again inside the container, filtered to the calling test. A parameterized test
/// passes its arguments as `key`, so that each case gets a separate container.
func withTestContainer(
    _ desktop: Desktop = .none, _ key: Any..., function: String = #function,
    body: @escaping @Sendable () async throws -> Void
) async throws {
    let caseKey = "case " + key.map { "\($0)" }.joined(separator: ", ")
    let completionMarker = "The test body completed."
    if let selectedKey = environmentValue("PROVISO_CONTAINER_CASE") {
        guard selectedKey == caseKey else { return }
        unsetenv("NO_COLOR")
        try await OperationClock.continuous.limit(to: .seconds(150), body)
        return print(completionMarker)
    }
    let suite = try #require(Test.current?.id.nameComponents.first)
    let testExecutable = try #require(linkTarget(of: "/proc/self/exe")?.trimmingPrefix(projectDirectory))
    let shareArguments =
        containerImage == "desktops" ? ["--share", "\(projectDirectory)/.build/screenshots"] : []
    let containerCommand = [
        "\(projectDirectory)/Tests/Container/run-container", "--image", containerImage ?? "", "--desktop",
        desktop.rawValue,
    ]
    let testArguments = [
        "--testing-library", "swift-testing", "--filter", "\(suite)/\(function.prefix { $0 != "(" })\\(",
    ]
    var subprocess = Subprocess(
        containerCommand + shareArguments + ["env", "NO_COLOR=1", "/run/test/project\(testExecutable)"]
            + testArguments)
    subprocess.environment = ["PROVISO_CONTAINER_CASE": caseKey]
    subprocess.hasSideEffects = true
    let result = try await containerQueue.add { [subprocess] in
        try await subprocess.run(timeout: .seconds(200), clock: .continuous)
    }.join()
    guard result.status != .exited(0) || !result.output.contains(completionMarker) else { return }
    let lines = (result.output + result.errorOutput).split(separator: "\n").filter {
        !$0.hasPrefix("◇") && !$0.hasPrefix("↳ T")
    }
    Issue.record("The test in the container \(result.status):\n\(lines.joined(separator: "\n"))")
}

/// Runs `script`, and expects it to exit with `code` and to print each of `expectedTexts` on stdout or stderr.
///
/// A non-zero `code` must be the status of the last pipeline. Every earlier step must succeed.
func expectScript(
    _ script: String, exitCode code: Int32 = 0, outputContains expectedTexts: String...,
    at location: SourceLocation = #_sourceLocation
) async throws {
    try await Shell(script, allowsFinalFailure: code != 0).expectExit(
        code: code, outputContains: expectedTexts, at: location)
}

extension Shell {
    func expectExit(
        code: Int32 = 0, outputContains expectedTexts: [String] = [],
        at location: SourceLocation = #_sourceLocation
    ) async throws {
        if let message = try await findMismatch(code: code, texts: expectedTexts) {
            Issue.record("\(message)", sourceLocation: location)
        }
    }
}

/// Expects a run under `gate` to wait with `reason`, and to execute its command after the script `change`.
func expectWaitThenRun(
    _ gate: String, reason: String, until change: String,
    at location: SourceLocation = #_sourceLocation
) async throws {
    let run = try Shell("exec proviso run --wait forever \(gate) -- echo RAN")
    try await run.wait(for: reason)
    try await runScriptOrThrow(change)
    try await run.expectExit(outputContains: ["RAN"], at: location)
}

/// Expects a command under the monitored `gate` to continue after the script `harmlessChange`, and to be stopped
/// with `reason` after the script `change`.
func expectStopOnLoss(
    _ gate: String, reason: String, unaffectedBy harmlessChange: String = ":", after change: String,
    at location: SourceLocation = #_sourceLocation
) async throws {
    let run = try Shell("exec proviso run \(gate) -- sh -c 'echo started; exec sleep 1000'")
    try await run.wait(for: "started")
    try await runScriptOrThrow(harmlessChange)
    if run.combinedOutput.contains("stopped:") {
        Issue.record("\(run.combinedOutput)", sourceLocation: location)
    }
    try await runScriptOrThrow(change)
    try await run.expectExit(code: 76, outputContains: [reason], at: location)
}

/// Installs Proviso system-wide, and runs `proviso task add --system` with each element of `tasks` as its arguments.
func addSystemTasks(_ tasks: String...) async throws {
    try await runScriptOrThrow(
        (["test -e /usr/local/bin/proviso || run-as-user root run-make install"]
            + tasks.map { "sudo proviso task add --system \($0)" }).joined(separator: "\n"))
}

let pluginDirectory: String = "/home/tester/.local/share/proviso/plugins"
let fixtures: String = "/run/test/project/.build/fixtures"

/// Installs a shell script as a plugin.
func installPlugin(_ name: String, _ script: String, manifest: String? = nil) async throws {
    try await runScriptOrThrow(
        "cat >\(pluginDirectory)/\(name) <<'END'\n#!/bin/sh\n\(script)\nEND\nchmod +x \(pluginDirectory)/\(name)"
    )
    if let manifest {
        try await runScriptOrThrow("cat >\(pluginDirectory)/\(name).json <<'END'\n\(manifest)\nEND")
    }
}
