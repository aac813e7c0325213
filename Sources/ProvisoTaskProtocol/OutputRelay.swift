import Glibc
@_spi(Providers) import ProvisoSystem

/// Copies data from a pipe to stdout in a background task.
struct OutputRelay: Sendable {
    private let copyTask: Task<Void, any Error>

    init(_ pipe: FileDescriptor) {
        pipe.makeNonBlocking()
        copyTask = Task {
            while true {
                let isFinalRead = Task.isCancelled
                while let bytes = try pipe.readAvailable(upTo: 64 * 1024) {
                    guard !bytes.isEmpty else { return }
                    // An unstructured task does not inherit cancellation, so `finish()` cannot abort the write.
                    try await Task {
                        try await withoutBlocking { try FileDescriptor.write(bytes, to: STDOUT_FILENO) }
                    }.value
                }
                guard !isFinalRead else { return }
                try? await pipe.wait(until: .readable)
            }
        }
    }

    /// Drains the pipe and stops, without waiting for end of file, because systemd keeps the write end open after the
    /// run.
    ///
    /// - Throws: ``SystemError`` if a read or write failed with an error other than `EPIPE`.
    func finish() async throws {
        copyTask.cancel()
        do { try await copyTask.value } catch let error as SystemError where error.code != EPIPE {
            throw SystemError("forward the output", code: error.code)
        } catch {}
    }
}
