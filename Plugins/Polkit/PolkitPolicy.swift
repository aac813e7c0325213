@_spi(Providers) import Proviso

/// The definition of a polkit action that requires authentication.
@_spi(Providers) public struct PolkitPolicy: Sendable {
    /// The identity that must authenticate.
    public enum Authentication: String, CaseIterable, Sendable {
        /// The subject's user (`auth_self`).
        case selfAuthentication = "self"
        /// An administrator (`auth_admin`).
        case admin
    }

    /// The XML of the `.policy` file, to be installed in `/usr/share/polkit-1/actions`.
    public let document: String

    /// Defines `action`. If `keep` is true, polkit retains the authorization for a few minutes.
    ///
    /// - Throws: `RequestError` if `action` is not a valid identifier, or if polkit cannot display `message`.
    public init(action: String, message: String, authentication: Authentication, keep: Bool)
        throws(RequestError)
    {
        let action = action.trimmed
        let message = message.trimmed
        let parts = action.split(separator: ".", omittingEmptySubsequences: false)
        guard parts.count > 1, action.utf8.count <= 200,
            parts.allSatisfy({
                !$0.isEmpty && $0.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "-") }
            })
        else {
            throw RequestError(
                "\(action.quoted) cannot name an action; use letters, digits, hyphens and dots, as in org.example.backup"
            )
        }
        guard !message.isEmpty, message.controlEscaped == message,
            !message.unicodeScalars.contains(where: \.properties.isNoncharacterCodePoint)
        else { throw RequestError("the message must be one line of text, without control characters") }
        guard !message.contains("]]>") else {
            throw RequestError("polkit cannot show a message that contains ]]>")
        }
        // polkit's parser drops the text before an entity such as &amp;, but preserves a CDATA section.
        let text = message.markupEscaped == message ? message : "<![CDATA[\(message)]]>"
        let rule = "auth_\(authentication.rawValue)\(keep ? "_keep" : "")"
        document = """
            <?xml version="1.0" encoding="UTF-8"?>
            <!DOCTYPE policyconfig PUBLIC "-//freedesktop//DTD PolicyKit Policy Configuration 1.0//EN"
              "http://www.freedesktop.org/standards/PolicyKit/1/policyconfig.dtd">
            <policyconfig>
              <action id="\(action)">
                <description>\(text)</description>
                <message>\(text)</message>
                <defaults>
                  <allow_any>\(rule)</allow_any>
                  <allow_inactive>\(rule)</allow_inactive>
                  <allow_active>\(rule)</allow_active>
                </defaults>
              </action>
            </policyconfig>
            """
    }
}
