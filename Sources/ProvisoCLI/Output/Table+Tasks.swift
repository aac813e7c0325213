import ProvisoRunStore
import ProvisoTaskProtocol
import ProvisoTasks

extension Table {
    /// Returns the table of system tasks that an unprivileged user sees.
    static func format(tasks: [TaskListing]) -> [String] {
        let rows = tasks.map {
            [
                $0.name, $0.allow, $0.state, $0.lastSuccess?.relativeText ?? "never",
                $0.nextRun?.relativeText ?? "-", $0.description ?? "",
            ]
        }
        return format([["TASK", "ALLOW", "STATE", "LAST SUCCESS", "NEXT RUN", "DESCRIPTION"]] + rows)
    }

    /// Returns the table of `task list`, with the state, the last success and the last result in color.
    static func format(tasks: [TaskStatus]) -> [String] {
        let rows = tasks.map { task in
            let success = (task.lastSuccess?.relativeText ?? "never") + (task.stale ? " (stale)" : "")
            let result = task.lastRun.map {
                $0.state.rawValue + ($0.state == .failed ? $0.status.map { " (\($0))" } ?? "" : "")
            }
            let failure = task.lastRun.flatMap { $0.state == .succeeded ? nil : $0.detail }
            return [
                task.name, task.state.rawValue, success, result ?? "-", task.nextRun?.relativeText ?? "-",
                task.detail ?? failure ?? task.description ?? "",
            ]
        }
        let colors =
            [[:]] + tasks.map { [1: $0.state.color, 2: $0.stale ? .red : nil, 3: $0.lastRun?.state.color] }
        return format([["TASK", "STATE", "LAST SUCCESS", "LAST RESULT", "NEXT RUN", "DETAIL"]] + rows) {
            colors[$0][$1] ?? nil
        }
    }
}

extension TaskStatus.State {
    fileprivate var color: Console.Color? {
        switch self {
        case .broken: .red
        case .due, .waiting, .asking, .paused: .yellow
        case .running: .green
        case .scheduled, .watching, .disabled, .manual: nil
        }
    }
}

extension RunRecord.State {
    fileprivate var color: Console.Color? {
        switch self {
        case .failed, .interrupted: .red
        case .waiting, .asking, .paused, .blocked, .stopped: .yellow
        case .running, .succeeded: .green
        case .cancelled: nil
        }
    }
}
