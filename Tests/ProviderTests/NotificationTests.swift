import Proviso
import ProvisoDBus
import ProvisoNotifications
import ProvisoTesting
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct NotificationTests {
    let clock: ManualClock = ManualClock()
    let queue: AsyncOperationQueue

    init() { queue = AsyncOperationQueue(clock: OperationClock(clock)) }

    private func addConfirmation(at address: String, body: String = "") -> OperationHandle<Void> {
        let bus = Bus(address: address)
        let condition = UserConfirmationCondition("<Go> & on?", body: body, via: .notification, bus: bus)
        return queue.add(conditions: [condition]) {}
    }

    @Test func promptTimeoutIsUnmetAndClosesNotification() async throws {
        try await withPrivateBus { address, _ in
            let daemon = try await FakeNotificationDaemon(at: address)
            let handle = addConfirmation(at: address)
            try await daemon.notifyCalls.wait { !$0.isEmpty }
            clock.advance(by: .seconds(300))
            #expect(await handle.blockedReport?.verdict.kind == .unmet)
            try await daemon.closedIDs.wait { $0 == [.uint32(1)] }
        }
    }

    @Test func ignoresDefaultActionAndSignalsFromOtherClients() async throws {
        try await withPrivateBus { address, _ in
            let daemon = try await FakeNotificationDaemon(at: address)
            let handle = addConfirmation(at: address)
            try await daemon.invokeAction("Yes", from: Bus(address: address).connection())
            try await daemon.emitSignal("ActionInvoked", .string("default"))
            try await daemon.emitSignal("NotificationClosed", .uint32(2))
            try await daemon.invokeAction("Yes")
            #expect(await handle.blockedReport?.verdict.kind == .refused)
        }
    }

    @Test(arguments: [1, 3, 4] as [UInt32])
    func notificationClosedWithoutUserActionIsUnmet(reason: UInt32) async throws {
        try await withPrivateBus { address, _ in
            let daemon = try await FakeNotificationDaemon(at: address)
            let handle = addConfirmation(at: address)
            try await daemon.emitSignal("NotificationClosed", .uint32(reason))
            #expect(await handle.blockedReport?.verdict.kind == .unmet)
        }
    }

    @Test(arguments: [true, false])
    func textIsShownLiterally(hasMarkup: Bool) async throws {
        try await withPrivateBus { address, _ in
            let daemon = try await FakeNotificationDaemon(
                at: address, capabilities: hasMarkup ? ["actions", "body-markup"] : ["actions"])
            let handle = addConfirmation(at: address, body: "<a@example.org> & <b>x</b>\0")
            try await daemon.invokeAction("Yes")
            try await handle.value
            let arguments = daemon.notifyCalls.value[0].arguments
            let body =
                hasMarkup
                ? "&lt;a@example.org&gt; &amp; &lt;b&gt;x&lt;/b&gt;\\u{0} — Asked by"
                : "<a@example.org> & <b>x</b>\\u{0} — Asked by"
            #expect(arguments[3] == .string("<Go> & on?"))
            #expect(try arguments.decode(at: 4, as: String.self).hasPrefix(body))
        }
    }

    @Test(arguments: ["dunst", "mako"])
    func bodyIncludesAnswerCommandIfDaemonRendersNoButtons(serverName: String) async throws {
        try await withPrivateBus { address, _ in
            let daemon = try await FakeNotificationDaemon(at: address, serverName: serverName)
            let handle = addConfirmation(at: address)
            try await daemon.invokeAction("No")
            #expect(await handle.blockedReport?.verdict.kind == .refused)
            let body: String = try daemon.notifyCalls.value[0].arguments.decode(at: 4)
            #expect(body.contains("proviso answer"))
        }
    }

    @Test func missingActionsCapabilityIsUnknown() async throws {
        try await withPrivateBus { address, _ in
            let daemon = try await FakeNotificationDaemon(at: address, capabilities: ["body"])
            #expect(await addConfirmation(at: address).blockedReport?.verdict.kind == .unknown)
            #expect(daemon.notifyCalls.value.isEmpty)
        }
    }

    @Test func plasmaInhibitedPropertyIsDoNotDisturb() async throws {
        try await withPrivateBus { address, _ in
            let daemon = try await FakeNotificationDaemon(at: address, serverName: "Plasma")
            let condition = UserNotificationCondition(bus: Bus(address: address))
            #expect(try await report(of: condition).verdict.kind == .unmet)
            withExtendedLifetime(daemon) {}
        }
    }

    @Test func alertsAreMutuallyExclusive() async throws {
        try await withPrivateBus { address, _ in
            let daemon = try await FakeNotificationDaemon(at: address)
            var alert = AlertOperation(
                "Disk full", buttons: ["Retry", "Skip"], via: .notification, bus: Bus(address: address))
            alert.conditions = []
            let otherQueue = AsyncOperationQueue()
            let first = queue.add(alert)
            let second = otherQueue.add(alert)
            try await daemon.notifyCalls.wait { $0.count == 1 }
            let category = ExclusionCategory(AlertOperation.self)
            #expect(otherQueue.snapshot().map(\.obstacle) == [.exclusion(category, holder: first.erased)])
            try await daemon.invokeAction("Skip")
            try await daemon.invokeAction("Retry", on: 2)
            #expect(try await [first.value, second.value] == [.button(1), .button(0)])
        }
    }
}
