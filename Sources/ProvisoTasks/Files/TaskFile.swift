@_spi(Providers) import Proviso
import ProvisoRuns

/// A parsed task file. Each line is an option of `proviso run` without its leading dashes.
package struct TaskFile: Hashable, Sendable {
    /// One key and its value, with the 1-based number of the line on which it starts.
    package struct Setting: Hashable, Sendable {
        package let option: CommandOption
        package let value: String
        package let line: Int
    }

    /// The maximum size of a task file or an `env-file`, in bytes.
    package static let sizeLimit: Int = 64 * 1024
    private static let settingLimit: Int = 256

    /// The file's path, or `nil` if it was generated from command-line arguments and is not saved yet.
    private let filePath: String?
    package let bytes: [UInt8]
    package private(set) var settings: [Setting] = []

    /// Parses `bytes`, which are the contents of the file at `filePath`.
    ///
    /// - Throws: A `RequestError` for the first invalid line, or if a size limit is exceeded.
    package init(_ bytes: [UInt8], at filePath: String?) throws(RequestError) {
        self.filePath = filePath
        self.bytes = bytes
        guard bytes.count <= Self.sizeLimit else {
            throw RequestError(
                .limitExceeded, "\(path.controlEscaped) is larger than 64 KiB; move the command to a script")
        }
        // Accept CR line endings. Otherwise the lines would be joined, and a condition could become part of the
        // command.
        let separator = UInt8(ascii: bytes.dropLast().contains(UInt8(ascii: "\n")) ? "\n" : "\r")
        let lines = bytes.split(omittingEmptySubsequences: false) {
            $0 == separator || $0 == UInt8(ascii: "\n")
        }
        var entries: [(text: String, line: Int)] = []
        for (index, lineBytes) in lines.enumerated() {
            let content = lineBytes.dropLast(lineBytes.last == UInt8(ascii: "\r") ? 1 : 0)
            guard !content.contains(0), let text = String(validating: content, as: UTF8.self) else {
                throw wrapError(RequestError("this is not UTF-8 text; save the file as UTF-8"), on: index + 1)
            }
            if text.unicodeScalars.first == "+" {
                guard !entries.isEmpty else {
                    let error = RequestError("continuation line ('+') has no preceding setting")
                    throw wrapError(error, on: index + 1)
                }
                entries[entries.count - 1].text += "\n" + String(text.unicodeScalars.dropFirst())
            } else if !text.trimmed.isEmpty, !text.trimmed.hasPrefix("#") {
                entries.append((text, index + 1))
            }
        }
        guard entries.count <= Self.settingLimit else {
            throw RequestError(
                .limitExceeded, "\(path.controlEscaped) has more than \(Self.settingLimit) settings")
        }
        for (text, line) in entries { settings.append(try parseSetting(text.trimmed, on: line)) }
    }

    /// Serializes `settings` in the task file format.
    ///
    /// - Throws: A `RequestError` if a value would not round-trip through the parser.
    package static func serialize(_ settings: [(option: CommandOption, value: String)]) throws(RequestError)
        -> String
    {
        var text = ""
        for (option, value) in settings {
            let padding = String(repeating: " ", count: max(1, 15 - option.name.count))
            let escaped = value.unicodeScalars.map { $0 == "\n" ? "\n+" : String($0) }.joined()
            let lines = "\(option.name)\(padding)\(value.hasPrefix("=") ? "= " : "")\(escaped)".trimmed + "\n"
            let parsed = try? TaskFile(Array("\n\(lines)".utf8), at: nil).settings
            guard parsed?.map({ Array($0.value.utf8) }) == [Array(value.utf8)] else {
                throw RequestError(
                    "cannot store \(value.quoted) as '\(option.name)' in a task file: the value is empty or too long, or has leading or trailing whitespace or a CR before a newline"
                )
            }
            text += lines
        }
        return text
    }

    /// The file's path, or a placeholder for messages if the file is not saved yet.
    package var path: String { filePath ?? "the new task" }

    /// The last setting of `option`.
    package subscript(option: CommandOption) -> Setting? { settings.last { $0.option == option } }

    /// Returns the source location of `line`, or `nil` if the file is not saved yet.
    func location(of line: Int) -> FileLocation? { filePath.map { FileLocation(path: $0, line: line) } }

    /// Wraps `error` with the source location of `line`, and appends `remedy` to its description.
    func wrapError(_ error: any Error, on line: Int, remedy: String? = nil) -> RequestError {
        RequestError(wrapping: error, at: location(of: line), remedy: remedy)
    }

    /// Parses `KEY VALUE` or `KEY=VALUE`. The key is case-insensitive and may have leading dashes.
    private func parseSetting(_ text: String, on line: Int) throws(RequestError) -> Setting {
        let rawKey = text.prefix { !$0.isWhitespace && $0 != "=" }
        let key = rawKey.drop { $0 == "-" }.lowercased()
        let rest = text[rawKey.endIndex...].trimmed
        let value = rest.hasPrefix("=") ? rest.dropFirst().trimmed : rest
        guard let option = CommandOption.task.first(where: { $0.name == key }) else {
            let hint =
                key == "name"
                ? "; a task is named by its file" : key.suggestion(from: CommandOption.task.map(\.name))
            throw wrapError(RequestError(.unknownName, "unknown key \(rawKey.quoted)\(hint)"), on: line)
        }
        guard value.isEmpty == (option.value == .none) else {
            let problem = value.isEmpty ? "needs a value" : "takes no value"
            throw wrapError(RequestError("\(key) \(problem); write \(option.usage.dropFirst(2))"), on: line)
        }
        return Setting(option: option, value: value, line: line)
    }
}
