@_spi(Providers) import Proviso
import ProvisoDBus

/// An unanswered desktop prompt, exported on the session bus so that `proviso answer` can answer it by number.
///
/// dunst and mako render no buttons, and their action menus need a program that is not installed with them. The
/// prompting process owns the name `org.proviso.Prompt1.N<number>` while the prompt is pending.
@_spi(Providers) public struct PendingPrompt: Sendable {
    private static let interface: String = "org.proviso.Prompt1"
    private static let busNamePrefix: String = interface + ".N"

    /// The number that the notification shows.
    public let number: Int
    /// The question.
    public let question: String
    /// The labels of its buttons.
    public let buttonLabels: [String]
    private let bus: Bus

    /// Returns the pending prompts on `bus`, omitting those that do not reply to `Describe` within 2 seconds.
    public static func listAll(on bus: Bus = .session) async throws -> [PendingPrompt] {
        var prompts: [PendingPrompt] = []
        for name in try await bus.connection().names(startingWith: busNamePrefix) {
            // The call fails if the prompt was answered after it was listed, or if its process is stopped.
            guard let number = Int(name.dropFirst(busNamePrefix.count)),
                let reply = try? await bus.connection().call(
                    makeCall("Describe", to: number), timeout: .seconds(2))
            else { continue }
            prompts.append(
                PendingPrompt(
                    number: number, question: try reply.decode(at: 0), buttonLabels: try reply.decode(at: 1),
                    bus: bus))
        }
        return prompts
    }

    /// Calls `Answer` with `label`. Throws if no button matches, or if the prompt is no longer pending.
    public func answer(_ label: String) async throws {
        try await bus.connection().call(Self.makeCall("Answer", to: number, [.string(label)]))
    }

    /// Exports `alert` on `bus` and runs `show` with its number. Returns the first response, from `show` or `Answer`.
    static func export(
        _ alert: Alert, on bus: Bus, show: @escaping @Sendable (_ number: Int) async throws -> AlertResponse
    ) async throws -> AlertResponse {
        let connection = try bus.connection()
        guard let (number, calls) = await acquireBusName(on: connection) else {
            return try await show(.random(in: 1000...9999))
        }
        defer { try? connection.send(.toBus("ReleaseName", .string(busName(for: number)))) }
        return try await withThrowingTaskGroup(of: AlertResponse?.self) { group in
            defer { group.cancelAll() }
            group.addTask { try await show(number) }
            group.addTask { await handleCalls(calls, for: alert, on: connection) }
            for try await case let response? in group { return response }
            throw CancellationError()
        }
    }

    /// Acquires a prompt bus name, and returns its number and the incoming method calls. Returns `nil` after five
    /// failures, as in a sandbox that forbids owning names.
    ///
    /// The number is random, so that a notification that outlives its process does not refer to a later prompt.
    private static func acquireBusName(on connection: DBusConnection) async
        -> (number: Int, calls: AsyncStream<DBusMessage>)?
    {
        for number in (0..<5).map({ _ in Int.random(in: 1000...9999) }) {
            if let calls = try? connection.calls(to: objectPath(for: number)),
                (try? await connection.own(busName(for: number))) != nil
            {
                return (number, calls)
            }
        }
        return nil
    }

    /// Replies to `Describe` and `Answer`. Returns the first valid answer, or `nil` if `calls` ends.
    private static func handleCalls(
        _ calls: AsyncStream<DBusMessage>, for alert: Alert, on connection: DBusConnection
    ) async -> AlertResponse? {
        let labels = alert.escapedLabels
        for await call in calls {
            switch (call.member, try? call.arguments.decode(at: 0, as: String.self)) {
            case ("Describe", _):
                connection.answer(
                    call, with: .success([.string(alert.title.controlEscaped), .strings(labels)]))
            case ("Answer", let input?):
                if let index = alert.findButtonIndex(matching: input) {
                    connection.answer(call, with: .success([]))
                    return .button(index)
                }
                let message = "invalid answer \(input.quoted); give \(labels.joined(separator: " or "))"
                connection.answer(call, with: .failure(DBusError(.invalidArguments, message)))
            default:
                connection.answer(
                    call, with: .failure(DBusError(.unknownMethod, "call Describe() or Answer(s)")))
            }
        }
        return nil
    }

    private static func busName(for number: Int) -> String { busNamePrefix + "\(number)" }

    private static func objectPath(for number: Int) -> String { "/org/proviso/Prompt1/N\(number)" }

    private static func makeCall(_ method: String, to number: Int, _ arguments: [DBusValue] = [])
        -> DBusMessage
    {
        .call(method, of: interface, at: objectPath(for: number), on: busName(for: number), arguments)
    }
}
