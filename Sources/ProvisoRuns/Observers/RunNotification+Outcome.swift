import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoRunStore
@_spi(Providers) import ProvisoSystem

/// Initializers that format the notifications about a run.
extension RunNotification {
    private static let outputLineCount: Int = 4

    /// Describes the `outcome` of a run of `plan`, with the last lines of its `output`. `mask` redacts secrets in the
    /// output and in the outcome's detail.
    package init(
        _ outcome: RunOutcome, of plan: RunPlan, output: String = "", scope: RuntimeScope,
        mask: (String) -> String = \.self
    ) {
        let result =
            switch outcome.state {
            case .succeeded: "succeeded"
            case .failed, .blocked: outcome.isFailure ? "failed" : "was blocked"
            default: "was \(outcome.state.rawValue)"
            }
        let outputLines = mask(output).split(whereSeparator: \.isNewline).map(\.trimmed)
            .filter { !$0.isEmpty }
        var lines = (outputLines.suffix(Self.outputLineCount) + [outcome.detail.map(mask)].compactMap(\.self))
            .map { $0.controlEscaped.truncatingMiddle(to: 200) }
        if let name = plan.gate.name, outcome.isFailure {
            let operands = name.description.shellQuoted + (outputLines.isEmpty ? "" : " --output")
            lines.append("\(scope.commandLine("log", operands)) shows more.")
        }
        self.init(
            title: "\(plan.title) \(result)", body: lines.joined(separator: "\n"),
            isUrgent: outcome.isFailure,
            publicTitle: plan.gate.name == nil ? "A command of root's \(result)" : nil,
            publicBody: plan.gate.name.map { Self.publicBody(about: $0, scope: scope) })
    }

    /// Reports that the run of `plan` has had no success for `limit`.
    package init(stale plan: RunPlan, limit: Duration, lastSuccess: Date?, scope: RuntimeScope) {
        let history =
            lastSuccess.map { "Its last success was on \($0.text(as: "%F at %R", isLocal: true))." }
            ?? "It has never succeeded."
        let command = scope.commandLine("log", plan.gate.name?.description.shellQuoted ?? "")
        self.init(
            title: "\(plan.title) has had no success for \(limit.text)",
            body: "\(history) \(command) says why.",
            isUrgent: true, publicBody: plan.gate.name.map { Self.publicBody(about: $0, scope: scope) })
    }

    /// Reports a `problem` of the task `name` that is not a workload failure, with `error` as the reason.
    package init(task name: ResourceName, problem: String, error: any Error, scope: RuntimeScope) {
        self.init(
            title: "\(name) \(problem)", body: "\(error)".truncatingMiddle(to: 1000), isUrgent: true,
            publicBody: Self.publicBody(about: name, scope: scope))
    }

    private static func publicBody(about name: ResourceName, scope: RuntimeScope) -> String {
        "'sudo proviso log\(scope.flag) \(name.description.shellQuoted)' has the details."
    }
}

extension RunPlan {
    /// The run's display name in a notification.
    fileprivate var title: String {
        let name = gate.name.map { name in name.description + (description.map { " (\($0))" } ?? "") }
        return (name ?? purpose ?? "A run").controlEscaped.truncatingMiddle(to: 80)
    }
}
