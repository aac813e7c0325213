import Glibc

/// A system call failed.
public struct SystemError: Error, Hashable, CustomStringConvertible {
    /// The operation that failed, such as "open /etc/fstab".
    public let action: String
    /// The `errno`.
    public let code: Int32

    /// Creates an error for `action` with the `errno` value `code`.
    public init(_ action: String, code: Int32) {
        self.action = action
        self.code = code
    }

    /// The message "cannot ACTION: STRERROR", with a remedy for `EMFILE`.
    public var description: String {
        "cannot \(action): \(String(cString: strerror(code)))"
            + (code == EMFILE ? "; raise the limit with ulimit -n" : "")
    }
}

/// Returns the result of `call`, retrying on `EINTR`. Throws a ``SystemError`` for `action` if it is negative.
@discardableResult
@_spi(Providers) public func systemCall<Result: BinaryInteger>(
    _ action: @autoclosure () -> String, _ call: () -> Result
) throws(SystemError) -> Result {
    while true {
        let result = call()
        if result >= 0 { return result }
        let code = errno
        if code != EINTR { throw SystemError(action(), code: code) }
    }
}
