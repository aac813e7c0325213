import CProvisoPlugin
@_spi(Providers) import Proviso
import ProvisoNative
@_spi(Providers) import ProvisoSystem

/// Runs an executable plugin, or its `prepare` or `watch` shell command, as a subprocess.
struct ExecutablePlugin: PluginRunner {
    let path: String
    let manifest: Manifest<String>

    /// Runs the subprocess and maps its exit status to a reply, as specified in docs/plugins.md.
    func invoke(_ call: PluginCall, timeout: Duration?, clock: OperationClock) async throws -> PluginReply {
        let result = try await makeSubprocess(for: call).run(timeout: timeout, clock: clock)
        if case .killed = result.status {
            throw ProvisoError(.subprocessFailed, "crashed: it \(result.failureDescription)")
        }
        if call.function == .evaluate {
            let needsPrompt = manifest.prompts == true && !call.mayPrompt && result.status == .exited(1)
            if result.isUnmet || needsPrompt {
                return PluginReply(status: Int32(PROVISO_UNMET), text: result.message)
            }
            if result.hasCrashed { throw ProvisoError(.subprocessFailed, result.failureDescription) }
            let verdictCodes = [PROVISO_SATISFIED, PROVISO_REFUSED] + (call.mayPrompt ? [PROVISO_LATER] : [])
            if verdictCodes.contains(Int(result.status.code)) {
                return PluginReply(status: result.status.code, text: result.message)
            }
            // Output on stderr indicates a failure, as opposed to a deliberate verdict of unknown.
            if result.status != .exited(Int32(PROVISO_BAD_REQUEST)), !result.errorOutput.trimmed.isEmpty {
                throw ProvisoError(.subprocessFailed, result.failureDescription)
            }
        }
        return PluginReply(status: result.status.code, text: result.errorMessage)
            .mappingToUnknown(PROVISO_MOOT)
    }

    func watch(_ call: PluginCall) throws -> AsyncStream<Void> {
        // A watch command does not report when it has subscribed, so one extra evaluation covers its startup.
        let startupEvent = AsyncStream<Void>.signalling { signal in
            try await OperationClock.system.sleep(for: .seconds(1))
            signal()
            try await OperationClock.system.sleep(for: .seconds(Int.max))
        }
        return .merging([try makeSubprocess(for: call).watch(), startupEvent])
    }

    /// Returns the subprocess for `call`, with the request in `$1` and the `PROVISO_*` environment variables.
    private func makeSubprocess(for call: PluginCall) -> Subprocess {
        let script =
            call.function == .prepare ? manifest.prepare : call.function == .watch ? manifest.watch : nil
        var subprocess = Subprocess(
            (script.map { ["/bin/sh", "-c", "--", $0] } ?? []) + [path, call.request.argument], for: call)
        subprocess.excludedVariablePrefixes.append("PROVISO_OPTION_")
        let callVariables = [
            "PROVISO_MAY_PROMPT": call.mayPrompt ? "1" : "0", "PROVISO_SUBJECT_PID": "\(call.subject.pid)",
            "PROVISO_SUBJECT_START_TIME": "\(call.subject.startTime)",
            "PROVISO_SUBJECT_UID": "\(call.subject.uid)",
            "PROVISO_RUN_NAME": call.request.runName ?? "", "PROVISO_PURPOSE": call.request.purpose ?? "",
        ]
        subprocess.environment = subprocess.environment.filter { !$0.key.hasPrefix("PROVISO_OPTION_") }
            .merging(callVariables) { $1 }
        for (key, value) in call.request.options {
            let name = String(key.uppercased().map { $0.isASCII && ($0.isLetter || $0.isNumber) ? $0 : "_" })
            subprocess.environment["PROVISO_OPTION_" + name] = value
        }
        return subprocess
    }
}
