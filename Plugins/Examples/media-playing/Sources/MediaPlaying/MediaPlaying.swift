@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoPluginKit

/// Satisfied while any MPRIS media player is playing.
struct MediaPlayingCondition: OperationCondition {
    private static let prefix: String = "org.mpris.MediaPlayer2."

    func evaluate(_ context: ConditionContext) async throws -> Verdict {
        for player in try await listPlayers() where try await player.property("PlaybackStatus") == "Playing" {
            return .satisfied("\(player.service.name.dropFirst(Self.prefix.count)) is playing")
        }
        return .unmet("nothing is playing")
    }

    func changes(_ context: ConditionContext) async throws -> AsyncStream<Void>? {
        let ownerChanges = try await Bus.session.connection().changes(ofNamesStartingWith: Self.prefix)
        return .signalling { signal in
            var subscription = Task { try await monitorPlayers(signal) }
            defer { subscription.cancel() }
            for await _ in ownerChanges {
                subscription.cancel()
                subscription = Task { try await monitorPlayers(signal) }
            }
        }
    }

    /// Subscribes to the properties of the current players. Calls `signal` after subscribing and on each change.
    private func monitorPlayers(_ signal: () -> Void) async throws {
        var streams: [AsyncStream<Void>] = []
        for player in try await listPlayers() { streams.append(try await player.propertyChanges()) }
        signal()
        for await _ in AsyncStream<Void>.merging(streams) { signal() }
    }

    private func listPlayers() async throws -> [RemoteObject] {
        try await Bus.session.connection().names(startingWith: Self.prefix).map { name in
            DBusService(name, on: .session, title: "the media player", remedy: "it may have exited")
                .object("/org/mpris/MediaPlayer2", interface: "org.mpris.MediaPlayer2.Player")
        }
    }
}

/// The entry point, which Proviso calls when it loads this module.
@_cdecl("proviso_plugin_entry")
public func entry() -> PluginTable {
    exportPlugin(
        BlockProvider(name: "media-playing", help: "Holds while a media player is playing.") { _ in
            MediaPlayingCondition()
        })
}
