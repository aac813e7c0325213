// A system service that lets a client set the message of the day, if polkit authorizes that client.
//
// The gate is a security boundary here: the client cannot write the file itself, and its identity comes from the
// bus. docs/security.md shows how to install and call the service.
import FoundationEssentials
@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoPolkit

let connection: DBusConnection = try Bus.system.connection()
let calls: AsyncStream<DBusMessage> = try connection.calls(to: "/org/example/Motd1")
let queue: AsyncOperationQueue = AsyncOperationQueue(maxConcurrent: 1)
try await connection.own("org.example.Motd1")

for await call in calls {
    guard call.member == "Set", call.signature == "s", let sender = call.sender else {
        connection.answer(call, with: .failure(DBusError(.unknownMethod, "the only method is Set(s)")))
        continue
    }
    let permission = AuthorizedFor(.polkit("org.example.motd", subject: .busName(sender)))
    let operation = queue.add(conditions: [permission]) {
        let text: String = try call.arguments.decode(at: 0)
        try FileManager.default.createDirectory(atPath: "/run/motd.d", withIntermediateDirectories: true)
        try Data((text.controlEscaped + "\n").utf8).write(to: URL(filePath: "/run/motd.d/example"))
    }
    Task {
        // If the client disconnects, cancel the operation, which closes its authentication dialog.
        let disconnectMonitor = Task {
            try await connection.waitForDeparture(of: sender)
            operation.cancel()
        }
        defer { disconnectMonitor.cancel() }
        let failure = await operation.outcome.error.map {
            DBusError($0 is BlockedError ? .accessDenied : .failed, "\($0)")
        }
        connection.answer(call, with: failure.map(Result.failure) ?? .success([]))
    }
}
