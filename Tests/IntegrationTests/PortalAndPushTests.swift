import Proviso
import ProvisoDBus
import ProvisoPortal
import ProvisoPush
import ProvisoTesting
import TestSupport
import Testing

@Suite(.requiresContainer)
struct PortalAndPushTests {
    let queue: AsyncOperationQueue = AsyncOperationQueue()

    @Test func cameraAccessIsRequestedThroughPortal() async throws {
        try await withTestContainer(.dunst) {
            let store = "org.freedesktop.impl.portal.PermissionStore"
            let silent = SilentCondition(AuthorizedFor(.camera))
            #expect(try await report(of: silent).verdict.reason.contains("install xdg-desktop-portal"))
            try await runScriptOrThrow(
                "control-daemon start portal; invoke-notification-action --portal deny &>/dev/null &")
            #expect(await !CameraAccess().isAvailable(ConditionContext()))
            #expect(try await report(of: silent).verdict.kind == .unmet)
            #expect(try await report(of: AuthorizedFor(.camera)).verdict.kind == .refused)
            let denial = try await report(of: silent).verdict
            #expect(denial.kind == .refused)
            try await runScriptOrThrow(String(try #require(denial.reason.firstMatch(of: /busctl .*/)).output))
            let waiter = queue.add(conditions: [silent], wait: .forever) {}
            try await waiter.waitForEvent("waiting")
            try await runScriptOrThrow("invoke-notification-action --portal grant &>/dev/null &")
            #expect(try await queue.add(Authorize(.camera)).value.verdict.isSatisfied)
            try await waiter.value
            try await expectScript(
                "busctl --user call \(store) /\(store.replacing(".", with: "/")) \(store) Lookup ss devices camera",
                outputContains: "yes")
        }
    }

    @Test func cancelledCameraRequestStoresNoPermission() async throws {
        try await withTestContainer(.dunst) {
            try await runScriptOrThrow("control-daemon start portal")
            let promptingOperation = queue.add(conditions: [AuthorizedFor(.camera)]) {}
            try await runScriptOrThrow("xdotool search --sync --onlyvisible --class xdg-desktop-portal-gtk")
            promptingOperation.cancel()
            #expect(await promptingOperation.outcome.isCancelled)
            try await runScriptOrThrow(
                "wait-until expect-failure xdotool search --onlyvisible --class xdg-desktop-portal-gtk")
            #expect(try await report(of: SilentCondition(AuthorizedFor(.camera))).verdict.kind == .unmet)
        }
    }

    @Test func locationAccessIsRequestedThroughPortal() async throws {
        try await withTestContainer(.dunst) {
            let waiter = queue.add(conditions: [AuthorizedFor(.location)], wait: .forever) {}
            try await waiter.waitForEvent("waiting")
            try await runScriptOrThrow("control-daemon start portal")
            try await waiter.value
            #expect(try await report(of: SilentCondition(AuthorizedFor(.location))).verdict.kind == .unmet)
            try await runScriptOrThrow("control-daemon kill geoclue")
            #expect(try await report(of: AuthorizedFor(.location)).verdict.kind == .unknown)
        }
    }

    @Test func emptyEndpointIsUnmet() async throws {
        try await withTestContainer {
            let distributor = try await FakeDistributor(failure: nil, endpoint: "")
            let condition = RemoteNotificationCondition(
                PushRegistration(applicationID: "org.example.Chat"), timeLimit: .seconds(1))
            #expect(try await report(of: condition).verdict.kind == .unmet)
            withExtendedLifetime(distributor) {}
        }
    }

    @Test func installedDistributorIsActivated() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "install_activation_file \(FakeDistributor.name) '/bin/sh -c \"touch /tmp/started; exec sleep 1000\"'"
            )
            let condition = RemoteNotificationCondition(PushRegistration(applicationID: "org.example.Chat"))
            async let verdict = report(of: condition).verdict
            try await runScriptOrThrow("wait-until test -e /tmp/started")
            // A caller that is cancelled waits for neither the distributor nor the others.
            let cancelledOperation = queue.add(conditions: [condition]) {}
            try await cancelledOperation.waitForEvent("evaluating")
            cancelledOperation.cancel()
            #expect(await cancelledOperation.outcome.isCancelled)
            let distributor = try await FakeDistributor(failure: nil)
            #expect(try await verdict.isSatisfied)
            withExtendedLifetime(distributor) {}
        }
    }

    @Test func pushRegistersOnceAndTracksDistributorChanges() async throws {
        try await withTestContainer {
            let registration = PushRegistration(applicationID: "org.example.Chat")
            let condition = RemoteNotificationCondition(registration)
            #expect(try await report(of: condition).verdict.reason.contains("no UnifiedPush distributor"))
            let waiter = queue.add(conditions: [condition], wait: .forever) {}
            try await waiter.waitForEvent("waiting")
            let first = try await FakeDistributor(failure: nil)
            try await waiter.value
            for _ in 0..<3 { #expect(try await report(of: condition).verdict.isSatisfied) }
            #expect(await registration.endpoint == "https://push.example.org/1")
            #expect(first.tokens.value.count == 1)

            await #expect(throws: DBusError.self) {
                try await first.callConnector(
                    "NewEndpoint", ["token": .string("guess"), "endpoint": .string("x")])
            }
            try await first.callConnector(
                "Message", ["token": .string(first.tokens.value[0]), "message": .array(of: "y", [.byte(7)])])
            #expect(await registration.messages.first { _ in true } == [7])

            try await first.connection.call(.toBus("ReleaseName", .string(FakeDistributor.name)))
            let second = try await FakeDistributor(failure: "NETWORK")
            #expect(try await report(of: condition).verdict.kind == .unmet)
            #expect(second.tokens.value == first.tokens.value)
        }
    }
}

private final class FakeDistributor: Sendable {
    static let name: String = "org.unifiedpush.Distributor.test"
    let connection: DBusConnection
    let tokens: Watched<[String]> = Watched([])

    init(failure: String?, endpoint: String = "https://push.example.org/1") async throws {
        connection = try Bus(address: "unix:path=/run/user/4242/bus").connection()
        let calls = try connection.calls(to: "/org/unifiedpush/Distributor")
        Task {
            for await call in calls
            where call.interface == "org.unifiedpush.Distributor2" && call.member == "Register" {
                let token: String = try call.arguments.decode(at: 0, as: [String: DBusValue].self).decode(
                    "token")
                tokens.append(token)
                let reply =
                    failure.map { ["success": "REGISTRATION_FAILED", "reason": $0] } ?? [
                        "success": "REGISTRATION_SUCCEEDED"
                    ]
                connection.answer(call, with: .success([.properties(reply.mapValues(DBusValue.string))]))
                if failure == nil {
                    try await callConnector(
                        "NewEndpoint",
                        ["token": .string(token), "endpoint": .string(endpoint)])
                }
            }
        }
        try await connection.own(Self.name)
    }

    func callConnector(_ method: String, _ fields: [String: DBusValue]) async throws {
        try await connection.call(
            .call(
                method, of: "org.unifiedpush.Connector2", at: "/org/unifiedpush/Connector",
                on: "org.example.Chat", [.properties(fields)]))
    }
}
