import CProvisoPlugin

/// A key and its value: an option of a call, or a manifest declaration.
package struct KeyValue: Sendable {
    package let key: String
    package let value: String

    package init(_ key: String, _ value: String) {
        self.key = key
        self.value = value
    }
}

/// A plugin's reply: an exit status, or the status that a module passed to `finish`, and an optional message.
package struct PluginReply: Sendable {
    package let status: Int32
    package let text: String?
    /// The manifest entries that a module passed to `declare`.
    package var declarations: [KeyValue] = []

    package init(status: Int32, text: String?) {
        self.status = status
        self.text = text
    }

    /// Returns the reply with `PROVISO_UNKNOWN` instead of any of `statuses`, which the plugin's interface does not
    /// define.
    package func mappingToUnknown(_ statuses: Int...) -> PluginReply {
        statuses.contains(Int(status))
            ? PluginReply(status: Int32(PROVISO_UNKNOWN), text: text ?? "it returned status \(status)") : self
    }
}
