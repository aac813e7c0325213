// The wire format between `proviso` and `proviso-host`: each packet is a list of NUL-separated UTF-8 fields.
// Initializing a JSON coder on each side would take longer than the call itself. A run that is waiting during an
// upgrade spawns the new host, so each release must parse the packets of the previous one.

extension ModuleCall {
    package var packet: [UInt8] {
        let fixedFields = [
            function.rawValue, mayPrompt ? "1" : "0", String(subject.pid), String(subject.startTime),
            String(subject.uid), argument, runName, purpose,
        ]
        return [UInt8](fields: fixedFields, options)
    }

    /// Decodes a call, or returns `nil` if `packet` is empty or malformed.
    package init?(packet: [UInt8]) {
        let fields = packet.fields
        guard fields.count >= 8, let function = Function(rawValue: fields[0]), let pid = Int32(fields[2]),
            let startTime = UInt64(fields[3]), let uid = UInt32(fields[4])
        else { return nil }
        self.init(function)
        mayPrompt = fields[1] == "1"
        subject = (pid, startTime, uid)
        argument = fields[5]
        runName = fields[6]
        purpose = fields[7]
        options = fields.pairs(from: 8)
    }
}

extension NativeModuleError {
    package var packet: [UInt8] { [UInt8](fields: ["fault", description]) }
}

extension PluginReply {
    package var packet: [UInt8] { [UInt8](fields: [String(status), text ?? ""], declarations) }

    /// Decodes a reply. If the first field is not a status, `packet` encodes a `NativeModuleError`, which is thrown.
    package init(packet: [UInt8]) throws(NativeModuleError) {
        let fields = packet.fields
        guard fields.count >= 2, let status = Int32(fields[0]) else {
            throw NativeModuleError(fields[fields.count - 1])
        }
        self.init(status: status, text: fields[1].isEmpty ? nil : fields[1])
        declarations = fields.pairs(from: 2)
    }
}

extension [UInt8] {
    fileprivate init(fields: [String], _ pairs: [KeyValue] = []) {
        self.init((fields + pairs.flatMap { [$0.key, $0.value] }).joined(separator: "\0").utf8)
    }

    fileprivate var fields: [String] {
        split(separator: 0, omittingEmptySubsequences: false).map { String(decoding: $0, as: UTF8.self) }
    }
}

extension [String] {
    /// Returns the fields from index `start` as alternating keys and values.
    fileprivate func pairs(from start: Int) -> [KeyValue] {
        stride(from: start + 1, to: count, by: 2).map { KeyValue(self[$0 - 1], self[$0]) }
    }
}
