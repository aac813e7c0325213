import CDBus
import CProviso
import Glibc
@_spi(Providers) import ProvisoSystem

/// A private libdbus connection whose `DBusWatch` objects are driven by the epoll event loop.
///
/// The caller must hold the lock of the owning `DBusConnection`. libdbus invokes the callbacks only from within these
/// methods. The callbacks only record watches and messages, because libdbus may hold its internal lock while it invokes
/// them.
final class Transport {
    private let connection: OpaquePointer
    private var watches: [OpaquePointer] = []
    private var receivedMessages: [RawMessage] = []
    /// A duplicate of the socket descriptor and its epoll registration. libdbus can close the original at any time.
    private var socket: (file: FileDescriptor, watch: EventLoop.Watch, events: UInt32)?

    /// Connects to `address`. Unlike one from `dbus_bus_get`, this connection does not exit the process on disconnect.
    init(address: String) throws(DBusError) {
        dbus_threads_init_default()
        var error = CDBus.DBusError()
        dbus_error_init(&error)
        defer { dbus_error_free(&error) }
        guard let connection = dbus_connection_open_private(address, &error) else {
            throw DBusError(.disconnected, error.message.map { String(cString: $0) } ?? "no address")
        }
        self.connection = connection
        let context = Unmanaged.passUnretained(self).toOpaque()
        let isWatched = dbus_connection_set_watch_functions(
            connection,
            { watch, context in
                if let watch { Transport.fromContext(context)?.watches.append(watch) }
                return 1
            },
            { watch, context in Transport.fromContext(context)?.watches.removeAll { $0 == watch } },
            { _, _ in }, context, nil)
        let filter: DBusHandleMessageFunction = { _, message, context in
            if let message {
                Transport.fromContext(context)?.receivedMessages.append(RawMessage(retaining: message))
            }
            return DBUS_HANDLER_RESULT_HANDLED
        }
        guard isWatched != 0, dbus_connection_add_filter(connection, filter, context, nil) != 0 else {
            throw .outOfResources
        }
    }

    deinit {
        socket?.watch.cancel()
        dbus_connection_set_watch_functions(connection, nil, nil, nil, nil, nil)
        dbus_connection_close(connection)
        dbus_connection_unref(connection)
    }

    var isConnected: Bool { dbus_connection_get_is_connected(connection) != 0 }

    /// Registers the socket with the event loop, which calls `onReady` with the epoll events to pass to
    /// ``handleEvents(_:)``.
    func start(onReady: @escaping @Sendable (UInt32) -> Void) throws(SystemError) {
        let original = watches.first.map(dbus_watch_get_unix_fd) ?? -1
        let file = try FileDescriptor("watch the bus") { fcntl(original, F_DUPFD_CLOEXEC, 3) }
        let events = requiredEvents
        socket = (file, try EventLoop.shared.watch(file.rawValue, for: events, handler: onReady), events)
    }

    /// Writes `message`, or buffers it until the socket is writable, and returns its serial.
    func send(_ message: RawMessage) throws(DBusError) -> UInt32 {
        var serial: UInt32 = 0
        defer { updateEvents() }
        guard dbus_connection_send(connection, message.pointer, &serial) != 0 else { throw .outOfResources }
        return serial
    }

    /// Passes the epoll `events` to `dbus_watch_handle`, and returns the messages that were received.
    func handleEvents(_ events: UInt32) -> [RawMessage] {
        let flagMapping = [
            (EPOLLIN, DBUS_WATCH_READABLE), (EPOLLOUT, DBUS_WATCH_WRITABLE), (EPOLLHUP, DBUS_WATCH_HANGUP),
            (EPOLLERR, DBUS_WATCH_ERROR),
        ]
        let flags = flagMapping.reduce(0) { events & $1.0.rawValue == 0 ? $0 : $0 | $1.1.rawValue }
        let errorFlags = DBUS_WATCH_HANGUP.rawValue | DBUS_WATCH_ERROR.rawValue
        // Handling one watch can remove another.
        for watch in watches where watches.contains(watch) && dbus_watch_get_enabled(watch) != 0 {
            let watchFlags = flags & (dbus_watch_get_flags(watch) | errorFlags)
            if watchFlags != 0 { dbus_watch_handle(watch, watchFlags) }
        }
        while dbus_connection_dispatch(connection) == DBUS_DISPATCH_DATA_REMAINS {}
        updateEvents()
        defer { receivedMessages = [] }
        return receivedMessages
    }

    /// The epoll event mask that the enabled watches require.
    private var requiredEvents: UInt32 {
        // After a disconnect during a send, `EPOLLOUT` forces one more callback, which reports the disconnect.
        guard isConnected else { return EPOLLOUT.rawValue }
        return watches.filter { dbus_watch_get_enabled($0) != 0 }.reduce(0) { events, watch in
            let isReadWatch = dbus_watch_get_flags(watch) & DBUS_WATCH_READABLE.rawValue != 0
            return events | (isReadWatch ? EPOLLIN : EPOLLOUT).rawValue
        }
    }

    private func updateEvents() {
        let events = requiredEvents
        guard events != socket?.events else { return }
        socket?.events = events
        socket?.watch.update(events: events)
    }

    private static func fromContext(_ context: UnsafeMutableRawPointer?) -> Transport? {
        context.map { Unmanaged<Transport>.fromOpaque($0).takeUnretainedValue() }
    }
}
