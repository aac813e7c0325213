import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoNotifications
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// A child process that accesses a user's desktop on behalf of root, so that root never connects to that user's bus.
///
/// The child starts with an empty environment and no descriptors other than its pipes. It reads the request as root,
/// and then drops privileges to the user. The parent reads a single ``Response`` from it.
package struct UserSessionProxy: Codable, Sendable {
    /// The operation that the child performs, sent as JSON on its standard input.
    enum Request: Codable, Sendable {
        /// The question and options of a `confirm` condition, and the requester's display name.
        case confirm(String, options: [String: String], origin: String)
        case notify(RunNotification)
    }

    /// The result that the child prints on its standard output.
    enum Response: String {
        case accepted = "yes"
        case refused = "no"
        case postponed = "later"
    }

    /// The hidden subcommand that calls ``handleRequest()``.
    package static let subcommand: String = "desktop-helper"

    let uid: UInt32
    let request: Request
    /// The maximum wait for the user's notification daemon to start.
    let startupTimeout: Duration

    /// The entry point of the child process. Performs the request on standard input, and returns the line to print.
    package static func handleRequest() async throws -> String {
        let proxy: UserSessionProxy = try JSONDecoder.read(
            from: FileDescriptor.contents(of: "/dev/stdin", limit: 1 << 20))
        return try await proxy.perform()?.rawValue ?? ""
    }

    /// Spawns the child process and waits for it to exit. There is no timeout: cancel the task to end the child.
    ///
    /// - Returns: The response (`accepted` for a notification that was shown), or `nil` if a prompt was not answered.
    /// - Throws: An `unavailable` error if the child fails.
    func send() async throws -> Response? {
        var child = Subprocess([RunContext.executable, Self.subcommand])
        child.excludedVariablePrefixes = [""]  // The empty prefix matches every variable.
        child.input = try .pipe(containing: JSONEncoder().encode(self))
        let result = try await child.run(timeout: nil, clock: .system)
        guard result.status == .exited(0) else {
            throw ProvisoError(
                .unavailable,
                "cannot access the desktop of \(UserAccount.displayName(of: uid)): \(Self.subcommand) \(result.status)",
                remedy: "check that a notification daemon is running")
        }
        return Response(rawValue: result.output.trimmed)
    }

    /// Drops privileges to `uid`, waits for the notification daemon and performs `request`.
    private func perform() async throws -> Response? {
        try systemCall("change the working directory to /") { chdir("/") }
        try UserAccount.lookUp(uid: uid).dropPrivileges()
        let context = ConditionContext(mayPrompt: true, clock: .system)
        try? await context.clock.limit(to: startupTimeout) {
            for await report in UserNotificationCondition().reports(ConditionContext(clock: .system))
            where report.verdict.kind != .unknown { return }
        }
        switch request {
        case .notify(let notification):
            try await notification.showOnDesktop()
            return .accepted
        case .confirm(let question, let options, let origin):
            var request = ConditionRequest("confirm:" + question, options: options)
            request.origin = origin
            let verdict = try await BlockProvider.confirm.makeCondition(request).evaluate(context)
            if verdict.recheckDelay != nil { return .postponed }
            return [.satisfied: .accepted, .refused: .refused][verdict.kind]
        }
    }
}
