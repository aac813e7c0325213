import Proviso
@_spi(Providers) import ProvisoSystem

/// The process that requested a run. Only the CLI and D-Bus entry points know whether that is the current process.
package struct Requester: Hashable, Sendable {
    /// The user and the process, which determine the login session, terminal and working directory.
    package let subject: Subject
    /// Whether `subject` is the Proviso process itself, acting on behalf of its parent.
    private let isProxy: Bool

    /// The process that invoked this executable.
    package static var caller: Requester { Requester(subject: .current, isProxy: true) }

    /// Returns the requester for a D-Bus client.
    package static func client(_ subject: Subject) -> Requester {
        Requester(subject: subject, isProxy: false)
    }

    /// Returns the description of the parent process to show in a prompt, or `nil` if `subject` itself is the
    /// requester. `directory` is the run's working directory.
    func origin(in directory: String?) -> String? {
        isProxy ? subject.origin(namingParent: true, directory: directory) : nil
    }
}
