import TestSupport
import Testing

/// The network conditions, against the real kernel, NetworkManager and systemd-networkd.
@Suite(.requiresContainer)
struct NetworkTests {
    /// The routing configurations with which VPN clients capture all traffic.
    static let vpnRouteScripts: [String] = [
        "ip route add default dev vpn0 metric 0",
        "ip route add 0.0.0.0/1 dev vpn0; ip route add 128.0.0.0/1 dev vpn0",
        "ip route add 198.51.100.7 via 10.0.1.1; ip route del default; ip route add default dev vpn0",
        "ip route add default dev vpn0 table 51820; ip rule add not fwmark 51820 table 51820; "
            + "ip rule add table main suppress_prefixlength 0",
    ]

    /// Enables NetworkManager's connectivity check, against an HTTP server in the `isp` namespace that serves `www/check`.
    private func enableConnectivityCheck(responseBody page: String) async throws {
        try await runScriptOrThrow(
            scriptFile("enable-connectivity-check", page))
    }

    @Test(arguments: vpnRouteScripts)
    func tunnelUsesStateOfUnderlyingLink(routeScript: String) async throws {
        try await withTestContainer(.none, routeScript) {
            try await runScriptOrThrow(
                "configure-network managed 1; configure-network metered 1 yes; configure-network tunnel tun")
            try await expectWaitThenRun(
                "--if link:vpn", reason: "outside any tunnel", until: "sudo sh -ec '\(routeScript)'")
            try await expectScript(
                "proviso check --if online --if metered --if link:wired --unless link:wifi")
            try await expectStopOnLoss(
                "--while online", reason: "no link beneath it", after: "configure-network disconnect 1")
            for gate in ["--if metered", "--unless metered", "--if link:vpn", "--unless link:vpn"] {
                try await expectScript("proviso check \(gate)", exitCode: 1, outputContains: "offline")
            }
        }
    }

    @Test(arguments: [
        "ip -6 route add default via fe80::1 dev eth1", "ip route add 198.51.100.0/24 via 10.0.1.1",
        "ip rule add uidrange 4242-4242 table 7; ip route add default via 10.0.1.1 table 7",
    ])
    func tunnelWithBypassRouteIsNotVPN(bypassScript: String) async throws {
        try await withTestContainer(.none, bypassScript) {
            try await runScriptOrThrow(
                "configure-network static 1; configure-network tunnel tun; sudo \(Self.vpnRouteScripts[0])")
            try await expectStopOnLoss(
                "--while link:vpn", reason: "leaves over eth1", after: "sudo sh -ec '\(bypassScript)'")
        }
    }

    @Test func routeDeterminesEvaluatedLink() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "configure-network managed 1; configure-network managed 2; configure-network metered 1 yes; simulate_wifi_device"
            )
            try await expectScript(
                "wait-until proviso check --if metered; proviso check --if link:Wi-Fi", outputContains: "eth1"
            )
            try await expectWaitThenRun(
                "--unless metered --if link:wired", reason: "is metered",
                until: "sudo nmcli connection down link1")
            try await expectStopOnLoss(
                "--while-not metered", reason: "is metered", after: "configure-network metered 2 yes")
        }
    }

    @Test func bridgeAndMacvlanResolveToPhysicalLink() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("create-bridge-and-macvlan"))
            try await expectScript("wait-until proviso check --if online --if link:wifi --unless link:vpn")
            try await expectStopOnLoss(
                "--while online", reason: "offline", after: "sudo ip link set eth1 down")
        }
    }

    @Test(arguments: ["true", "control-daemon start networkmanager", "control-daemon kill system-bus"])
    func unmanagedLinkIsOnlineWithUnknownMeteredState(setup: String) async throws {
        try await withTestContainer(.none, setup) {
            try await runScriptOrThrow(
                "printf '[keyfile]\\nunmanaged-devices=*\\n' | sudo tee /etc/NetworkManager/conf.d/no.conf; \(setup)"
            )
            try await expectWaitThenRun("--if online", reason: "offline", until: "configure-network static 1")
            try await expectScript("proviso check --if online", outputContains: "default route", "reachable:")
            try await expectScript(
                "proviso check --unless metered", exitCode: 255,
                outputContains: "cannot determine whether eth1")
        }
    }

    @Test(arguments: [("SendOption=43:string:ANDROID_METERED", "--if"), ("", "--unless")])
    func networkdDetectsHotspotFromDHCPLease(option: String, conditionOption: String) async throws {
        try await withTestContainer(.none, conditionOption) {
            // One networkd configures both ends of the veth pair.
            try await runScriptOrThrow(
                scriptFile("start-networkd-with-dhcp-server", option))
            try await expectWaitThenRun(
                "\(conditionOption) metered", reason: "offline",
                until: "sudo ip link add eth1 type veth peer name peer1"
            )
        }
    }

    @Test func enabledConnectivityCheckDeterminesOnline() async throws {
        try await withTestContainer {
            try await enableConnectivityCheck(responseBody: "Please log in")
            try await expectWaitThenRun(
                "--if online", reason: "portal",
                until: "echo 'NetworkManager is online' >www/check; sudo nmcli networking connectivity check")
            try await expectScript("proviso check --if online", outputContains: "check reaches the internet")
        }
    }

    @Test func lastNetworkManagerStateIsCachedUntilRouteChanges() async throws {
        try await withTestContainer {
            try await enableConnectivityCheck(responseBody: "Please log in")
            let waitForConnection = "wait-until proviso check --if connection:link1; sleep 1"
            try await expectStopOnLoss(
                "--while-not online --while-not metered --while connection:link1", reason: "stopped",
                unaffectedBy:
                    "\(waitForConnection); sudo systemctl restart NetworkManager; \(waitForConnection); control-daemon kill networkmanager; sleep 1",
                after: "configure-network static 0")
        }
    }

    @Test func onlineSurvivesNetworkManagerRestart() async throws {
        try await withTestContainer {
            try await enableConnectivityCheck(responseBody: "NetworkManager is online")
            try await expectStopOnLoss(
                "--while online", reason: "offline",
                unaffectedBy:
                    "sudo systemctl restart NetworkManager; wait-until proviso check --if connection:link1 --if online",
                after: "configure-network disconnect 1")
        }
    }

    @Test func connectionMatchesProfileName() async throws {
        try await withTestContainer {
            try await expectScript(
                "proviso check --unless connection:x", exitCode: 255,
                outputContains: "install network-manager")
            try await expectWaitThenRun(
                "--if connection:Link1", reason: "not running", until: "configure-network managed 1")
            try await expectScript(
                "proviso check --if connection:link", exitCode: 1, outputContains: "did you mean 'link1'")
        }
    }

    /// The container has no radio, so python-dbusmock replaces NetworkManager.
    @Test func connectionMatchesSSIDWhileRoaming() async throws {
        try await withTestContainer {
            let name = "org.freedesktop.NetworkManager"
            let root = "/org/freedesktop/NetworkManager"
            let call = "run-as-user root gdbus call --system -d \(name) -o"
            let setProperty =
                "\(call) \(root)/ActiveConnection/a -m org.freedesktop.DBus.Properties.Set \(name).Connection.Active"
            try await runScriptOrThrow(
                scriptFile("mock-active-wifi-connection"))
            let check = "proviso check --if 'connection:café net' --if connection:Profile"
            try await expectScript(check)
            for accessPoint in ["/", "\(root)/AccessPoint/gone"] {
                try await expectScript(
                    "\(setProperty) SpecificObject \"<objectpath '\(accessPoint)'>\"; \(check)")
            }
        }
    }

    @Test func reachableViaRequiresLinkTypeAndRejectsTunnel() async throws {
        try await withTestContainer {
            let check = "proviso check --if reachable:10.0.1.1:8000 --with via"
            try await runScriptOrThrow(
                """
                configure-network static 1; sudo ip netns exec isp python3 -m http.server 8000 &>/dev/null &
                wait-until \(check)=wired
                """)
            try await expectScript(
                "expect-status 1 \(check)=wifi; simulate_wifi_device; \(check)=WiFi; expect-status 1 \(check)=wired"
            )
            // VXLAN carries Ethernet frames, as a TAP device does, and needs no attached process.
            try await runScriptOrThrow(
                scriptFile("create-vxlan-tunnel"))
            try await expectScript(
                "proviso check --if reachable:10.9.0.1:8000 --with via=wired", exitCode: 1,
                outputContains: "over vpn0")
            try await expectScript(
                "proviso check --if reachable:10.0.1.1:1", exitCode: 1, outputContains: "Connection refused")
        }
    }

    @Test func sandboxWithoutNetlinkIsReported() async throws {
        try await withTestContainer {
            try await expectScript(
                "run-in-unit -p RestrictAddressFamilies=AF_UNIX proviso check --unless online", exitCode: 255,
                outputContains: "AF_NETLINK")
        }
    }
}
