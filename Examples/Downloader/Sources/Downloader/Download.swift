import Foundation
import FoundationNetworking
import Proviso

/// One attempt to download a file in chunks, with HTTP range requests.
struct Download: AsyncOperation {
    /// The response contained neither the file nor a valid range of it.
    struct HTTPError: Error, CustomStringConvertible {
        let status: Int

        var isTemporary: Bool { status == 429 || status >= 500 }
        var description: String { "unexpected response with HTTP status \(status)" }
    }

    private static let chunkSize: Int = 256 * 1024

    let url: URL

    var name: String? { url.lastPathComponent }

    /// The limits apply to each attempt, so a download releases its slot during the retry backoff.
    var conditions: [any OperationCondition] {
        let server = "\(url.host ?? ""):\(url.port ?? 0)"
        return [ConcurrencyLimit(server, to: 2), RateLimit(server, to: 4, per: .seconds(1))]
    }

    func execute(_ context: OperationContext) async throws -> Data {
        var contents = Data()
        while true {
            var request = URLRequest(url: url, cachePolicy: .reloadIgnoringLocalCacheData)
            request.setValue(
                "bytes=\(contents.count)-\(contents.count + Self.chunkSize - 1)", forHTTPHeaderField: "Range")
            let (chunk, response) = try await URLSession.shared.data(for: request)
            let httpResponse = response as? HTTPURLResponse
            // A server that does not support range requests sends the entire file.
            if httpResponse?.statusCode == 200 { return chunk }
            guard httpResponse?.statusCode == 206, !chunk.isEmpty,
                let range = httpResponse?.value(forHTTPHeaderField: "Content-Range"),
                let size = range.split(separator: "/").last.flatMap({ Int($0) })
            else { throw HTTPError(status: httpResponse?.statusCode ?? 0) }
            contents += chunk
            context.reportProgress(Double(contents.count) / Double(size))
            if contents.count >= size { return contents }
        }
    }
}
