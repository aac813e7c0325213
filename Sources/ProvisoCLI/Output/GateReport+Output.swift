@_spi(Providers) import Proviso
import ProvisoRunStore

/// The JSON that `check` and `watch` print.
struct CheckOutput: Encodable {
    let verdict: Verdict.Kind
    let conditions: [ConditionRecord]

    init(_ report: GateReport) {
        verdict = report.verdict.kind
        conditions = report.conditions.map(ConditionRecord.init)
    }
}

extension ConditionRecord {
    /// The verdict, name and reason on one line, as `check`, `log` and `task show` print them.
    var summaryLine: String { "\(verdict.paddedLabel)\(name.controlEscaped): \(reason.controlEscaped)" }
}
