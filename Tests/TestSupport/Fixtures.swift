import FoundationEssentials
@_spi(Providers) import ProvisoSystem

/// The root directory of the checkout.
package let projectDirectory: String =
    environmentValue("PROVISO_PROJECT")
    ?? #filePath.split(separator: "/").dropLast(3).map { "/" + $0 }.joined()

/// Runs `body` with the path of a new directory, which is removed afterwards.
package func withTemporaryDirectory(_ body: (String) async throws -> Void) async throws {
    let directory = FileManager.default.temporaryDirectory.path + "/proviso-" + UUID().uuidString
    try Directory.create(directory)
    defer { try? FileManager.default.removeItem(atPath: directory) }
    try await body(directory)
}

/// Runs `body` with the address of a private `dbus-daemon`, which has the system bus's limit on pending calls.
package func withPrivateBus(_ body: (_ address: String, _ daemon: Shell) async throws -> Void) async throws {
    try await withTemporaryDirectory { directory in
        let configuration = """
            <busconfig><listen>unix:path=\(directory)/bus</listen><auth>EXTERNAL</auth>
            <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
            <limit name="max_replies_per_connection">128</limit></busconfig>
            """
        try Data(configuration.utf8).write(to: URL(filePath: directory + "/conf"))
        let daemon = try Shell("exec dbus-daemon --config-file \(directory)/conf --nofork --print-address")
        try await daemon.wait(for: "guid=")
        try await body("unix:path=\(directory)/bus", daemon)
        withExtendedLifetime(daemon) {}
    }
}

/// Returns the code blocks in `language` of the Markdown file `page`, a path relative to the checkout.
package func codeBlocks(_ language: String, in page: String) throws -> [String] {
    try String(contentsOfFile: "\(projectDirectory)/\(page)", encoding: .utf8).split(separator: "```")
        .filter { $0.hasPrefix(language + "\n") }.map { String($0.dropFirst(language.count + 1)) }
}
