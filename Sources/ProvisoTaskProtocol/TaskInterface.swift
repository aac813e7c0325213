@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoRunStore
import ProvisoRuns
@_spi(Providers) import ProvisoSystem
import ProvisoTasks

/// The D-Bus interface of the system service: its names and signals. `TaskService` lists its members.
package enum TaskInterface {
    package static let name: String = "org.proviso.Tasks1"
    package static let path: String = "/org/proviso/Tasks1"

    /// Returns a `Progress` signal addressed to the unique bus name `caller`.
    package static func makeProgressSignal(_ message: ProgressMessage, of task: TaskName, to caller: String)
        -> DBusMessage
    {
        .signal(
            "Progress", of: name, at: path, to: caller,
            [task.description, message.kind.rawValue, message.text.controlEscaped].map(DBusValue.string))
    }

    /// Returns an `Output` signal that passes the read end `pipe` to the unique bus name `caller`.
    package static func makeOutputSignal(_ pipe: FileDescriptor, of task: TaskName, to caller: String)
        -> DBusMessage
    {
        .signal("Output", of: name, at: path, to: caller, [.string(task.description), .descriptor(pipe)])
    }
}

extension RunResult {
    /// The output arguments of `Start`: the state, the exit status and the message.
    package var dbusValues: [DBusValue] {
        [.string(state.rawValue), .int32(status), .string(message?.controlEscaped ?? "")]
    }

    /// Decodes the reply to `Start`. An unrecognized state is decoded as `interrupted`.
    init(values: [DBusValue]) throws {
        let message: String = try values.decode(at: 2)
        self.init(
            state: RunRecord.State(rawValue: try values.decode(at: 0)) ?? .interrupted,
            status: try values.decode(at: 1), message: message.isEmpty ? nil : message)
    }
}

extension DBusError.Name {
    package static let unknownTask: DBusError.Name = .init(TaskInterface.name + ".Error.UnknownTask")
    /// Authentication is required, and polkit has no authentication agent for the caller.
    package static let noAgent: DBusError.Name = .init(TaskInterface.name + ".Error.NoAgent")
    /// The service is shutting down and has not acted on the call, so the call can be retried.
    package static let stopping: DBusError.Name = .init(TaskInterface.name + ".Error.Stopping")
}
