import Foundation
import Proviso

/// Downloads files, with at most two concurrent downloads and four starts per second for each server. Concurrent
/// requests for the same URL share one download.
public struct Downloader: Sendable {
    private let queue: AsyncOperationQueue

    /// Creates a downloader that uses `clock` for rate limits and backoff, and reports events to `observers`.
    public init(clock: OperationClock = .continuous, observers: [any OperationObserver] = []) {
        queue = AsyncOperationQueue(clock: clock, observers: observers)
    }

    /// Starts downloading `url`, or returns the existing handle if that download is already in progress.
    @discardableResult
    public func download(_ url: URL) -> OperationHandle<Data> {
        let retry = RetryOperation(
            Download(url: url), maxAttempts: 4, backoff: .exponential(from: .seconds(2))
        ) {
            ($0 as? Download.HTTPError)?.isTemporary ?? true
        }
        return queue.add(retry, unique: .keepingExisting(url.absoluteString))
    }

    /// Rejects new downloads, and waits for the pending ones to finish.
    public func finish() async {
        queue.close()
        await queue.drain()
    }
}
