@_spi(Providers) import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoLogin
import ProvisoPolkit
import ProvisoTasks

/// A caller of the system service, as identified by the bus, and all authorization checks for that caller.
struct TaskAuthorizer: Sendable {
    /// The operation to authorize. Its raw value is passed to polkit rules as the `verb` detail.
    enum Verb: String {
        case start
        case cancel
    }

    /// The caller's unique bus name.
    let busName: String
    let uid: UInt32
    /// Whether the call has the `ALLOW_INTERACTIVE_AUTHORIZATION` flag.
    let allowsInteraction: Bool

    var isRoot: Bool { uid == 0 }

    /// Parses a task name from an untrusted caller. Throws `UnknownTask`, without echoing `text`, if it is invalid.
    static func parseTaskName(_ text: String) throws(DBusError) -> TaskName {
        guard text.utf8.count <= 256, let name = try? TaskName(text) else {
            throw DBusError(
                .unknownTask, "invalid task name; use up to 64 of the letters a to z, digits, - and _")
        }
        return name
    }

    /// Loads the system task `name`. For callers other than root, a task that is invalid or has no `allow` throws the
    /// same `UnknownTask` error as one that does not exist.
    func loadTask(named name: TaskName) throws -> SavedTask {
        do {
            let task = try TaskStore(scope: .system).load(name)
            if isRoot || task.allowedUsers != nil { return task }
        } catch  where isRoot {
            throw DBusError(.unknownTask, "\(error)")
        } catch {}
        throw DBusError(
            .unknownTask,
            "there is no system task \(name.description.quoted) that you may use; 'proviso task list --system' shows them"
        )
    }

    func canReadOutput(of task: SavedTask) -> Bool { isRoot || task.showsOutput }

    /// Checks with polkit that the caller may perform `verb` on `task`. Root is always authorized.
    ///
    /// `beforePrompt` is called before an authentication prompt, and can throw to prevent it.
    ///
    /// - Throws: ``StartDeniedError`` if polkit denies the request or the prompt times out, or ``DBusError`` if
    ///   authentication is required and the caller cannot be prompted.
    func requireAuthorization(to verb: Verb, _ task: SavedTask, beforePrompt: () async throws -> Void = {})
        async throws
    {
        guard !isRoot else { return }
        let policy = await effectivePolicy(for: verb == .start ? task.allowedUsers : .admin)
        let action = PolkitAction.polkit(
            "org.proviso.task.\(policy.rawValue)", subject: .busName(busName),
            details: Self.makePolkitDetails(of: task, verb), acceptsRetained: false)
        var status = try await action.status(ConditionContext())
        if case .notDetermined = status {
            guard allowsInteraction else {
                throw DBusError(
                    .interactiveAuthorizationRequired,
                    "this needs a password; allow interactive authorization in the call")
            }
            try await beforePrompt()
            do {
                status = try await OperationClock.system.limit(to: .defaultPromptTimeout) {
                    try await action.request(ConditionContext(mayPrompt: true))
                }
            } catch let error as TimeoutError {
                throw StartDeniedError(verdict: .unmet("no password was given within \(error.limit.text)"))
            }
        }
        switch status {
        case .authorized: try Task.checkCancellation()
        case .denied(let reason): throw StartDeniedError(verdict: .refused(reason))
        case .notDetermined(let reason), .unavailable(let reason): throw DBusError(.noAgent, reason)
        }
    }

    /// Returns `allowed` if logind confirms that the caller has the seat session that it requires, and otherwise
    /// `.admin`. polkit's definitions of a local and an active session are broader than those of `allow`.
    private func effectivePolicy(for allowed: AllowedUsers?) async -> AllowedUsers {
        guard let allowed, allowed != .admin, let seatState = try? await Seats().readSessionState(of: uid)
        else { return .admin }
        return seatState == .active || (seatState == .inactive && allowed == .selfAuthentication)
            ? allowed : .admin
    }

    /// Returns the details for polkit's `CheckAuthorization`. The task's description is passed through `$(title)`,
    /// because polkit expands the message only once, so a `$(...)` in the description stays literal.
    private static func makePolkitDetails(of task: SavedTask, _ verb: Verb) -> [String: String] {
        let description = task.description.map { " (\($0.controlEscaped.truncatingMiddle(to: 200)))" }
        let title = "“\(task.name)”\(description ?? "")"
        let actionText =
            verb == .start
            ? "run the task $(title) as root" : "cancel another user's run of the task $(title)"
        return [
            "task": task.name.description, "verb": verb.rawValue, "title": title,
            "polkit.message": "Authentication is required to \(actionText).",
        ]
    }
}

/// Authorization was denied or timed out, or a precheck was unmet. The request is blocked, and has not failed.
struct StartDeniedError: Error, CustomStringConvertible {
    let verdict: Verdict

    var description: String { verdict.reason }
}
