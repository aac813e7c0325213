import Glibc
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

/// Swift treats a slash and a following combining mark as one `Character`, but the kernel splits paths by bytes.
@Suite(.timeLimit(.minutes(5)))
struct PathTests {
    @Test(arguments: ["plain", "\u{301}accented"])
    func worldWritableParentIsRejectedForAnyFileName(name: String) async throws {
        try await withTemporaryDirectory { directory in
            let file = "\(directory)/shared/\(name)"
            let link = "\(directory)/link"
            try FileDescriptor.writeAtomically([], to: file)
            symlink(file, link)
            for path in [file, link] { try PathPermissionValidator.validate(path) }
            chmod("\(directory)/shared", 0o777)
            for path in [file, link] {
                let error = #expect(throws: PathPermissionValidator.InsecurePathError.self) {
                    try PathPermissionValidator.validate(path)
                }
                #expect(error?.reason.contains("shared is writable by other users") == true)
            }
        }
    }

    @Test func createMakesMissingParentDirectories() async throws {
        try await withTemporaryDirectory { directory in
            try Directory.create("\(directory)/a/\u{301}b/\u{301}c")
            #expect(try Directory.list("\(directory)/a/\u{301}b") == ["\u{301}c"])
        }
    }
}
