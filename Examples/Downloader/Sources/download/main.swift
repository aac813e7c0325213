// download URL...   Saves each file in the working directory, and logs its progress.
import Downloader
import Foundation
import Proviso

let downloader: Downloader = Downloader(observers: [LoggingObserver()])
let urls: [URL] = Set(CommandLine.arguments.dropFirst()).map { argument in
    guard let url = URL(string: argument) else { exitWithError("invalid URL: \(argument)") }
    return url
}
for (url, download) in urls.map({ ($0, downloader.download($0)) }) {
    do {
        try await download.value.write(to: URL(filePath: url.lastPathComponent), options: .withoutOverwriting)
    } catch {
        exitWithError("cannot download \(url): \(error)")
    }
}

func exitWithError(_ message: String) -> Never {
    FileHandle.standardError.write(Data("download: \(message)\n".utf8))
    exit(1)
}
