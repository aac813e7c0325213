/// An error in a request, such as an invalid option value. Waiting or retrying cannot resolve it.
///
/// If a condition throws it, the verdict is unknown and final.
public struct RequestError: Error, Hashable, CustomStringConvertible {
    /// The category of the error.
    public enum Code: Hashable, Sendable {
        /// A value is malformed or out of range.
        case invalidValue
        /// A required argument or option is absent.
        case missingValue
        /// No condition, task, option or program has the given name.
        case unknownName
        /// Two parts of the request contradict each other, or one has no effect.
        case conflict
        /// The request exceeds a size limit.
        case limitExceeded
        /// The user lacks a privilege, or another user can modify a file that the request names.
        case notPermitted
        /// The request needs something that this system lacks, such as a terminal or systemd.
        case unavailable
    }

    /// The category of the error.
    public let code: Code
    /// The line that the request was read from, if it came from a file.
    package private(set) var location: FileLocation?
    /// The key of the condition's option that is invalid, if the error concerns one.
    package private(set) var optionKey: String?
    private let text: ErrorText

    /// Creates an error with the code ``Code/invalidValue``. `message` names the value and the remedy.
    public init(_ message: String) { self.init(.invalidValue, message) }

    /// Creates an error whose description joins `message`, `underlying` and `remedy`.
    public init(_ code: Code, _ message: String? = nil, underlying: (any Error)? = nil, remedy: String? = nil)
    {
        self.code = code
        text = ErrorText(message: message, underlying: underlying, remedy: remedy)
    }

    /// Wraps `error`, keeping its code if it is a `RequestError`, and attributes it to `location`.
    package init(wrapping error: any Error, at location: FileLocation? = nil, remedy: String? = nil) {
        self.init((error as? RequestError)?.code ?? .invalidValue, underlying: error, remedy: remedy)
        self.location = location
    }

    /// The error that caused this one, if any.
    public var underlyingError: (any Error)? { text.underlying }

    /// The source location, the cause and the remedy.
    public var description: String { (location.map { "\($0): " } ?? "") + text.description }

    /// Returns the same error, attributed to the condition's option `key`.
    package func forOption(_ key: String) -> RequestError {
        var error = self
        error.optionKey = key
        return error
    }
}

/// A path and line number in a configuration file, for error messages.
package struct FileLocation: Hashable, Sendable, CustomStringConvertible {
    package let path: String
    /// The line number, starting at 1.
    package let line: Int

    package init(path: String, line: Int) {
        self.path = path
        self.line = line
    }

    package var description: String { "\(path.controlEscaped), line \(line)" }
}
