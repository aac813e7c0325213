import Glibc
@_spi(Providers) import Proviso

/// The process's command line, split at the first `--`.
struct Invocation: Sendable {
    /// The arguments before `--`, starting with the subcommand name.
    let arguments: [String]
    /// The raw bytes of the arguments after `--`, or `nil` if there is no `--`.
    let command: [[UInt8]]?
    /// The error for the first of `arguments` that is not valid UTF-8. Lossy decoding could make a condition evaluate a
    /// different path or name.
    let encodingError: RequestError?

    static var current: Invocation {
        Invocation(
            UnsafeBufferPointer(start: CommandLine.unsafeArgv, count: Int(CommandLine.argc)).dropFirst()
                .compactMap(\.self)
                .map { Array(UnsafeRawBufferPointer(start: $0, count: strlen($0))) })
    }

    init(_ argv: [[UInt8]]) {
        let leading = argv.prefix { !$0.elementsEqual("--".utf8) }
        arguments = leading.map { String(decoding: $0, as: UTF8.self) }
        command = leading.count < argv.count ? Array(argv.dropFirst(leading.count + 1)) : nil
        encodingError = zip(leading, arguments).first { !$0.elementsEqual($1.utf8) }.map {
            RequestError(
                "\($1.quoted) is not valid UTF-8; only the arguments after -- may contain other bytes")
        }
    }
}
