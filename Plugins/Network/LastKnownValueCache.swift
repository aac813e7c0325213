import ProvisoDBus

/// Caches the last result of one NetworkManager query for each bus.
///
/// The cached value is used while NetworkManager is unavailable or starting. A change of the uplink invalidates it.
actor LastKnownValueCache<Value: Sendable> {
    /// A query's value. `isFinal` is false while NetworkManager is still starting, activating or checking connectivity.
    typealias QueryResult = (value: Value, isFinal: Bool)

    private var entries: [Bus: (uplink: Uplink, value: Value)] = [:]

    /// Runs `query` and caches a final result. Returns the cached value instead if the result is not final or `query`
    /// throws a `DBusError`.
    ///
    /// - Throws: The error of `query`, unless it is a `DBusError` and a value is cached for `uplink`.
    func resolve(on bus: Bus, uplink: Uplink?, query: @Sendable () async throws -> QueryResult) async throws
        -> Value
    {
        let result: QueryResult
        do { result = try await query() } catch let error as DBusError {
            guard let value = cachedValue(on: bus, uplink: uplink) else { throw error }
            return value
        }
        guard result.isFinal else { return cachedValue(on: bus, uplink: uplink) ?? result.value }
        entries[bus] = uplink.map { ($0, result.value) }
        return result.value
    }

    /// Returns the value that is cached for `bus`, after evicting it if it was stored for a different `uplink`.
    private func cachedValue(on bus: Bus, uplink: Uplink?) -> Value? {
        if entries[bus]?.uplink != uplink { entries[bus] = nil }
        return entries[bus]?.value
    }
}
