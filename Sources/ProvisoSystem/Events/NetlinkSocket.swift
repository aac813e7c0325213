import CProviso
import Glibc
@_spi(Providers) import Proviso

/// A non-blocking netlink socket, for requests to the kernel and for its multicast events.
@_spi(Providers) public struct NetlinkSocket: Sendable {
    /// A netlink protocol family.
    public enum Family: Sendable {
        /// `NETLINK_ROUTE`: links, addresses, routes and rules.
        case routing
        /// `NETLINK_KOBJECT_UEVENT`: device events.
        case devices
    }

    private static let maxMessageSize: Int = 64 * 1024

    private let descriptor: FileDescriptor

    /// Opens a socket that subscribes to the multicast groups in the bit mask `groups`.
    public init(_ family: Family, groups: UInt32 = 0) throws(ProvisoError) {
        do {
            let type = Int32(SOCK_RAW.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue)
            let descriptor = try FileDescriptor("open a netlink socket") {
                socket(AF_NETLINK, type, family == .routing ? NETLINK_ROUTE : NETLINK_KOBJECT_UEVENT)
            }
            let address = sockaddr_nl(
                nl_family: sa_family_t(AF_NETLINK), nl_pad: 0, nl_pid: 0, nl_groups: groups)
            try systemCall("bind a netlink socket") {
                withUnsafeBytes(of: address) {
                    let pointer = $0.baseAddress?.assumingMemoryBound(to: sockaddr.self)
                    return bind(descriptor.rawValue, pointer, socklen_t($0.count))
                }
            }
            self.descriptor = descriptor
        } catch {
            let isSandboxed = error.code == EAFNOSUPPORT
            throw ProvisoError(
                .failed, underlying: error,
                remedy: isSandboxed ? "add AF_NETLINK to RestrictAddressFamilies=" : nil)
        }
    }

    /// Sends `request`. The kernel has queued its response by the time this returns.
    public func send(_ request: [UInt8]) throws(SystemError) { try descriptor.write(request) }

    /// Returns the next datagram, or `nil` if none is queued.
    public func receive() throws(SystemError) -> [UInt8]? {
        try descriptor.readAvailable(upTo: Self.maxMessageSize)
    }

    /// Returns a stream that yields when a datagram satisfies `isRelevant`, and when the receive buffer overflows.
    public func changes(where isRelevant: @escaping @Sendable ([UInt8]) -> Bool = { _ in true })
        throws(SystemError) -> AsyncStream<Void>
    {
        let events = try descriptor.events(.readable)
        return .signalling { signal in
            for await _ in events where try drainDatagrams(isRelevant) { signal() }
        }
    }

    /// Reads every queued datagram. Returns whether any satisfied `isRelevant` or was dropped (`ENOBUFS`).
    private func drainDatagrams(_ isRelevant: ([UInt8]) -> Bool) throws(SystemError) -> Bool {
        var hasChanges = false
        do {
            while let datagram = try receive() { hasChanges = hasChanges || isRelevant(datagram) }
            return hasChanges
        } catch {
            guard error.code == ENOBUFS else { throw error }
            _ = try drainDatagrams(isRelevant)
            return true
        }
    }

    /// Returns a stream that yields at each kernel uevent of `subsystem`, such as `block`.
    public static func uevents(ofSubsystem subsystem: String) throws -> AsyncStream<Void> {
        try NetlinkSocket(.devices, groups: 1).changes { event in
            event.split(separator: 0).contains { $0.elementsEqual("SUBSYSTEM=\(subsystem)".utf8) }
        }
    }
}
