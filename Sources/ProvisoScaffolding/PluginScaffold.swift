import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
import ProvisoRuns
@_spi(Providers) import ProvisoSystem

/// Generates a new plugin from the embedded templates, for `proviso plugin new`.
package struct PluginScaffold {
    /// The template to use. `manifest` is a D-Bus property plugin, which has no code.
    package enum Language: String, CaseIterable {
        case manifest
        case shell
        case python
        case swift
        case c
    }

    private let name: String
    private let language: Language
    /// The git URL of Proviso, on which a Swift plugin depends.
    private let source: String
    private let installDirectory: String

    /// Validates the plugin's name and resolves `source`, which defaults to the checkout that built this program. A
    /// local path is converted to a file URL.
    package init(name rawName: String, language: Language, source: String?, in context: RunContext)
        throws(RequestError)
    {
        let name = rawName.trimmed.lowercased()
        guard name.first?.isLetter == true, name.count <= 40,
            name.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || "-_".contains($0)) })
        else {
            throw RequestError(
                "\(rawName.quoted) cannot name a plugin; use up to 40 letters, digits, - and _, starting with a letter"
            )
        }
        guard !context.registry.isBundled(name) else {
            throw RequestError(
                .conflict,
                "\(name.quoted) is a bundled condition, which a plugin cannot replace; choose another name")
        }
        guard let source = source?.trimmed ?? (language == .swift ? Self.checkoutPath : "") else {
            throw RequestError(
                .missingValue,
                "a Swift plugin is built against Proviso's source; give its git URL with --source")
        }
        let isLocalPath = access(source, F_OK) == 0
        self.name = name
        self.language = language
        installDirectory = context.directories.plugins.first ?? ""
        self.source = isLocalPath ? URL(filePath: source).standardizedFileURL.absoluteString : source
    }

    /// Creates the directory `name` in the working directory, and writes the plugin's files to it. Throws if the
    /// directory already exists.
    package func writeFiles() throws {
        guard mkdir(name, 0o755) == 0 else {
            let error = SystemError("create the directory \(name.quoted)", code: errno)
            throw ProvisoError(.failed, underlying: error, remedy: "choose another name or another directory")
        }
        for (path, template) in files {
            let url = URL(filePath: "\(name)/\(path)")
            try FileManager.default.createDirectory(
                at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
            try Data(render(template).utf8).write(to: url)
        }
        if language == .shell || language == .python { chmod("\(name)/\(name)", 0o755) }
    }

    /// The message that lists the commands to build, install and test the plugin.
    package var instructions: String {
        let directory = installDirectory.shellQuoted
        let steps =
            switch language {
            case .manifest: ["install -D -m 644 -t \(directory) \(name).json"]
            case .shell, .python: ["install -D -t \(directory) \(name) \(name).json"]
            case .c:
                ["cc -shared -fPIC -O2 -o \(name).so \(name).c", "install -D -t \(directory) \(name).so"]
            case .swift:
                [
                    "swift build -c release -Xswiftc -static-stdlib",
                    "install -D -s .build/release/libplugin.so \(directory)/\(name).so",
                ]
            }
        let summary =
            language == .manifest
            ? "while at most COUNT of systemd's units have failed" : "when its argument is a directory"
        let example = language == .manifest ? "100" : "/tmp"
        let tests = ["proviso plugin test \(name)", "proviso run --if \(name):\(example) -- echo it works"]
        return "Wrote \(name)/, a condition that holds \(summary). To build, install and try it:\n\n"
            + (["cd \(name)"] + steps + tests).map { "    " + $0 }.joined(separator: "\n")
    }

    private var files: [(path: String, template: [UInt8])] {
        switch language {
        case .shell: [(name, PackageResources.plugin_sh), (name + ".json", PackageResources.plugin_json)]
        case .manifest: [(name + ".json", PackageResources.property_json)]
        case .python: [(name, PackageResources.plugin_py), (name + ".json", PackageResources.plugin_py_json)]
        case .c:
            [
                (name + ".c", PackageResources.plugin_c_template),
                ("proviso_plugin.h", PackageResources.proviso_plugin_h),
            ]
        case .swift:
            [
                ("Package.swift", PackageResources.Package_swift_template),
                ("Sources/Plugin/Plugin.swift", PackageResources.Plugin_swift_template),
                ("Linker/exports.map", PackageResources.exports_map),
                ("Linker/libstdc++.so", PackageResources.static_ld),
            ]
        }
    }

    /// Returns `template` with `@NAME@`, `@SOURCE@` and `@PACKAGE@` substituted.
    private func render(_ template: [UInt8]) -> String {
        // SwiftPM derives a package's identity from the last path component of its URL.
        let lastComponent = source.split(separator: "/").last.map(String.init) ?? ""
        let package = lastComponent.hasSuffix(".git") ? String(lastComponent.dropLast(4)) : lastComponent
        return String(decoding: template, as: UTF8.self).replacing("@NAME@", with: name)
            .replacing("\"@SOURCE@\"", with: source.debugDescription)
            .replacing("\"@PACKAGE@\"", with: package.debugDescription)
    }

    /// The path of the git checkout that this file was compiled in, or `nil` if it does not exist.
    private static var checkoutPath: String? {
        let root = #filePath.split(separator: "/").dropLast(3).map { "/" + $0 }.joined()
        return access(root + "/.git", F_OK) == 0 ? root : nil
    }
}
