import Glibc
@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Holds when a TCP connection to a host succeeds. It needs no NetworkManager, and is polled.
public struct ReachabilityCondition: OperationCondition, Hashable {
    /// A kind of network link.
    public enum Link: String, CaseIterable, Sendable {
        /// Wi-Fi.
        case wifi
        /// Ethernet, which includes a phone that is tethered by USB.
        case wired
    }

    /// The interval between connection attempts while an operation waits.
    public let pollInterval: Duration
    private let endpoint: Endpoint
    private let link: Link?
    private let timeLimit: Duration

    /// Creates the condition.
    ///
    /// - Parameters:
    ///   - target: A host name or address with an optional port, or a URL. The default port is 443.
    ///   - link: The kind of link that the connection must use, or `nil` for any.
    ///   - timeLimit: The timeout for name resolution and connecting together.
    ///   - pollInterval: The interval between connection attempts while an operation waits.
    /// - Throws: `RequestError` if `target` cannot be parsed.
    public init(
        _ target: String, via link: Link? = nil, timeLimit: Duration = .seconds(5),
        pollInterval: Duration = .seconds(5)
    ) throws(RequestError) {
        endpoint = try Endpoint(parsing: target)
        self.link = link
        self.timeLimit = timeLimit
        self.pollInterval = pollInterval
    }

    /// "reachable:", the host and the port.
    public var name: String { "reachable:\(endpoint)" }

    /// Resolves the host, and connects to up to 16 of its addresses concurrently.
    public func evaluate(_ context: ConditionContext) async throws -> Verdict {
        do {
            return try await context.clock.limit(to: timeLimit, probeEndpoint)
        } catch is TimeoutError {
            return .unmet("it did not answer within \(timeLimit.text)")
        } catch let error as LookupError {
            return .unmet(error.description)
        }
    }

    @Sendable private func probeEndpoint() async throws -> Verdict {
        let addresses = try await withoutBlocking { try SocketAddress.resolve(endpoint) }
        return try await withThrowingTaskGroup(of: Verdict.self) { group in
            defer { group.cancelAll() }
            for address in addresses.prefix(16) { group.addTask { try await probeAddress(address) } }
            var failures: [Verdict] = []
            for try await verdict in group {
                if verdict.isSatisfied { return verdict }
                failures.append(verdict)
            }
            // Taking the minimum makes the reason independent of the order in which the attempts fail.
            return failures.min { $0.reason < $1.reason } ?? .unmet("it has no address")
        }
    }

    /// Connects to `address` and checks the link kind. Throws if this process is out of file descriptors or memory.
    private func probeAddress(_ address: SocketAddress) async throws -> Verdict {
        do {
            _ = try await address.connect()
        } catch let error as SystemError where ![EMFILE, ENFILE, ENOMEM, ENOBUFS].contains(error.code) {
            return .unmet(error.description)
        }
        guard let link else { return .satisfied("it accepts connections") }
        let paths = try EgressPathResolver(RtnetlinkClient()).resolvePaths(to: address.host)
        // A tunnel is neither Wi-Fi nor wired, regardless of its lower link.
        return LinkCondition.makeVerdict(
            for: paths.compactMap { $0.tunnel ?? $0.physicalLink }, expecting: link == .wifi ? .wifi : .wired)
    }
}
