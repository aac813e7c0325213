import Glibc
import TestSupport
import Testing

@_spi(Providers) @testable import ProvisoSystem

@Suite(.timeLimit(.minutes(1)))
struct PathPermissionValidatorTests {
    typealias FileType = PathPermissionValidator.FileType

    /// One path component, as user 1000 sees it.
    struct Component: Sendable {
        var owner: uid_t = 1000
        var mode: mode_t = S_IFREG | 0o755
        var isProcessPrivileged: Bool = false

        var isSecure: Bool {
            var status = stat()
            status.st_uid = owner
            status.st_gid = 54321
            status.st_mode = mode
            return PathPermissionValidator.findViolation(
                at: "/a", status, user: 1000, isPrivileged: isProcessPrivileged) == nil
        }
    }

    @Test(arguments: [
        Component(), Component(owner: 0), Component(owner: 0, isProcessPrivileged: true),
        Component(mode: S_IFLNK | 0o777), Component(owner: 0, mode: S_IFDIR | 0o1777),
    ])
    func componentThatOnlyRootOrTheUserControlsIsSecure(component: Component) { #expect(component.isSecure) }

    @Test(arguments: [
        Component(owner: 1001), Component(isProcessPrivileged: true),
        Component(owner: 1001, mode: S_IFLNK | 0o777),
        Component(mode: S_IFREG | 0o757), Component(mode: S_IFREG | 0o775), Component(mode: S_IFREG | 0o1777),
        Component(owner: 0, mode: S_IFDIR | 0o777),
    ])
    func componentThatAnotherUserControlsIsInsecure(component: Component) { #expect(!component.isSecure) }

    @Test(arguments: [
        ("file", FileType.file, true), ("link", .file, true), ("sticky/file", .file, true),
        ("missing", .anyType, true),
        ("shared/file", .file, false), ("link-into-shared", .file, false), ("loop", .anyType, false),
        ("missing", .file, false), ("sticky/missing", .anyType, false), ("sticky", .directory, false),
        ("file", .directory, false),
    ])
    func everyComponentAndLinkTargetIsChecked(path: String, type: FileType, isSecure: Bool) async throws {
        try await withTemporaryDirectory { directory in
            try await runScriptOrThrow(
                """
                cd \(directory); umask 022; mkdir -m 777 shared; mkdir -m 1777 sticky; touch {.,shared,sticky}/file
                ln -s file link; ln -s shared/file link-into-shared; ln -s loop loop
                """)
            let isValid =
                (try? PathPermissionValidator.validate("\(directory)/\(path)", expecting: type)) != nil
            #expect(isValid == isSecure)
        }
    }
}
