/// A failure at run time that has no error type of its own.
public struct ProvisoError: Error, Hashable, CustomStringConvertible {
    /// The category of the error.
    public enum Code: Hashable, Sendable {
        /// A required service, device or session is absent.
        case unavailable
        /// A service or file system lacks a required feature.
        case unsupported
        /// A file or record does not exist.
        case notFound
        /// A file or a reply is malformed.
        case invalidData
        /// An API was used at a time when that is not allowed.
        case invalidState
        /// A connection closed.
        case disconnected
        /// A timeout expired.
        case timedOut
        /// A child process crashed or exited with an unexpected status.
        case subprocessFailed
        /// Any other failure.
        case failed
    }

    /// The category of the error.
    public let code: Code
    private let text: ErrorText

    /// Creates an error whose description joins `message`, `underlying` and `remedy`.
    public init(_ code: Code, _ message: String? = nil, underlying: (any Error)? = nil, remedy: String? = nil)
    {
        self.code = code
        text = ErrorText(message: message, underlying: underlying, remedy: remedy)
    }

    /// The error that caused this one, if any.
    public var underlyingError: (any Error)? { text.underlying }

    /// The cause and, if there is one, the remedy.
    public var description: String { text.description }
}

/// The parts of an error's description, which are joined only for output.
struct ErrorText: Hashable, Sendable {
    let message: String?
    let underlying: (any Error)?
    let remedy: String?

    var description: String {
        [message, underlying.map { "\($0)" }].compactMap(\.self).joined(separator: ": ")
            + (remedy.map { "; \($0)" } ?? "")
    }

    static func == (left: ErrorText, right: ErrorText) -> Bool {
        (left.message, left.remedy, left.underlying?.identity)
            == (right.message, right.remedy, right.underlying?.identity)
    }

    func hash(into hasher: inout Hasher) { hasher.combine(message) }
}

extension Error {
    /// A value for comparing errors: the error itself if it is `Hashable`, and otherwise its type.
    package var identity: AnyHashable { self as? AnyHashable ?? AnyHashable(ObjectIdentifier(Self.self)) }
}
