import ProvisoDBus

/// A method or signal of a D-Bus interface. A service lists its members once, and derives both its introspection XML
/// and the validation of calls from that list.
enum InterfaceMember {
    /// The name and D-Bus type of each argument, in order.
    typealias Arguments = KeyValuePairs<String, String>

    case method(String, in: Arguments = [:], out: Arguments = [:])
    case signal(String, Arguments)

    fileprivate var xmlLines: [String] {
        switch self {
        case .method(let name, let inputs, let outputs):
            ["<method name=\"\(name)\">"]
                + inputs.map { #"  <arg name="\#($0)" type="\#($1)" direction="in"/>"# }
                + outputs.map { #"  <arg name="\#($0)" type="\#($1)" direction="out"/>"# } + ["</method>"]
        case .signal(let name, let arguments):
            ["<signal name=\"\(name)\">"]
                + arguments.map { #"  <arg name="\#($0)" type="\#($1)"/>"# } + ["</signal>"]
        }
    }
}

extension [InterfaceMember] {
    /// The input signature of each method, keyed by method name.
    var inputSignatures: [String: String] {
        reduce(into: [:]) { signatures, member in
            if case .method(let name, let inputs, _) = member {
                signatures[name] = inputs.map(\.value).joined()
            }
        }
    }

    /// Returns the `Introspect` reply for an object whose interface `name` has these members.
    func makeIntrospection(of name: String) -> DBusValue {
        .string(
            """
            <node>
            <interface name="\(name)">
            \(flatMap(\.xmlLines).joined(separator: "\n"))
            </interface>
            <interface name="org.freedesktop.DBus.Introspectable">
            <method name="Introspect"><arg name="xml" type="s" direction="out"/></method>
            </interface>
            <interface name="org.freedesktop.DBus.Peer">
            <method name="Ping"/>
            <method name="GetMachineId"><arg name="id" type="s" direction="out"/></method>
            </interface>
            </node>
            """)
    }
}

extension DBusMessage {
    /// Validates that this message calls a method of the interface `expected` with the signature listed in
    /// `signatures`.
    ///
    /// - Throws: `UnknownMethod` or `InvalidArgs`.
    func validateMethod(of expected: String, among signatures: [String: String]) throws(DBusError) {
        guard interface ?? expected == expected, let member, let expectedSignature = signatures[member] else {
            throw DBusError(.unknownMethod, "there is no method \(interface ?? "").\(member ?? "")")
        }
        guard signature == expectedSignature else {
            throw DBusError(.invalidArguments, "\(member) takes (\(expectedSignature)), not (\(signature))")
        }
    }
}
