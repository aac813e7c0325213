/// The arguments of a call to a native module, mirroring `proviso_call`. An absent string is empty.
package struct ModuleCall: Sendable {
    /// The `proviso_plugin` function to call. The raw value is sent in packets.
    package enum Function: String, Sendable {
        case describe
        case evaluate
        case prepare
        case watch
    }

    package let function: Function
    package var mayPrompt: Bool = false
    package var subject: (pid: Int32, startTime: UInt64, uid: UInt32) = (0, 0, 0)
    package var argument: String = ""
    package var options: [KeyValue] = []
    package var runName: String = ""
    package var purpose: String = ""

    package init(_ function: Function) { self.function = function }
}

/// A failure to load or call a native module. Callers prefix `description` with "plugin PATH".
package struct NativeModuleError: Error, CustomStringConvertible {
    package let description: String

    init(_ description: String) { self.description = description }
}
