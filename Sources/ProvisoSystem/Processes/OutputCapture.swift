import Proviso

/// Captures one output stream of a ``Subprocess`` through a pipe, up to ``Subprocess/outputLimit`` bytes.
final class OutputCapture: Sendable {
    private let reader: FileDescriptor
    private let bytes: Locked<[UInt8]> = Locked([])
    private let truncatesOutput: Bool

    init(reader: FileDescriptor, truncatesOutput: Bool) {
        self.reader = reader
        self.truncatesOutput = truncatesOutput
        reader.makeNonBlocking()
    }

    /// Reads until end of file. Throws if the limit is exceeded, unless `truncatesOutput` is set.
    func readToEnd() async throws {
        while case let chunk = try await reader.read(), !chunk.isEmpty {
            try append(chunk)
            // Lets other tasks run. `Task.yield()` bypasses the global executor's hook and starts Dispatch threads.
            await Task {}.value
        }
    }

    /// Reads the data that remains in the pipe without blocking, and returns all captured output.
    func finish() throws -> String {
        for _ in 0..<16 {
            guard let chunk = try reader.readAvailable(), !chunk.isEmpty else { break }
            try append(chunk)
        }
        return String(decoding: bytes.current, as: UTF8.self)
    }

    private func append(_ chunk: [UInt8]) throws {
        try bytes.withLock { bytes in
            let remainingCapacity = Subprocess.outputLimit - bytes.count
            if chunk.count > remainingCapacity, !truncatesOutput {
                throw ProvisoError(.invalidData, "printed more than 64 KiB")
            }
            bytes += chunk.prefix(remainingCapacity)
        }
    }
}
