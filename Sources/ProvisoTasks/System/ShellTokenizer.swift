/// A partial POSIX shell tokenizer that finds the command names in `/bin/sh` source without executing it.
package struct ShellTokenizer {
    /// A shell word, with quotes and escapes removed.
    package struct Token: Hashable {
        package fileprivate(set) var text: String = ""
        /// Whether the token needs no parameter expansion, command substitution, globbing or `~user` expansion.
        package fileprivate(set) var isLiteral: Bool = true
        /// Whether the token is in command name position.
        package fileprivate(set) var isCommand: Bool = false
    }

    /// The tokenizer state for one nesting level: the top-level source or a command substitution.
    private struct Frame {
        var terminator: Unicode.Scalar?
        var quote: Unicode.Scalar?
        var token: Token?
        var expectsCommand: Bool = true
        var isRedirecting: Bool = false
    }

    /// The reserved words and builtins that are followed by a command name.
    private static let commandPrefixes: Set<String> = [
        "!", "{", "if", "then", "elif", "else", "while", "until", "do", "exec", "command", "eval", ".",
    ]

    package private(set) var tokens: [Token] = []
    private var frame: Frame = Frame()
    private var enclosingFrames: [Frame] = []

    package init(_ text: String) {
        var rest = text.unicodeScalars[...]
        while let next = rest.popFirst() { consume(next, remaining: &rest) }
        repeat { endToken() } while popFrame()
    }

    /// Processes the scalar `next`, and consumes any lookahead that it needs from `rest`.
    private mutating func consume(_ next: Unicode.Scalar, remaining rest: inout Substring.UnicodeScalarView) {
        switch (next, frame.quote) {
        case (frame.quote, _): frame.quote = nil
        case (_, "'"): append(next)
        case ("\\", let quote):
            guard let escaped = rest.popFirst(), escaped != "\n" else { return }
            if quote != nil, !"$`\"\\".unicodeScalars.contains(escaped) { append(next) }
            append(escaped)
        case (frame.terminator, nil):
            endToken()
            popFrame()
        case ("`", _): pushFrame(until: "`")
        case ("$", _) where rest.first == "(":
            rest.removeFirst()
            pushFrame(until: ")")
        case ("$", _), ("*", nil), ("?", nil): append(next, isLiteral: false)
        case (_, "\""): append(next)
        case ("'", _), ("\"", _):
            frame.quote = next
            frame.token = frame.token ?? Token()
        case ("~", _) where frame.token == nil: append(next, isLiteral: rest.first == "/")
        case ("#", _) where frame.token == nil: rest = rest.drop { $0 != "\n" }
        case (" ", _), ("\t", _): endToken()
        case ("<", _), (">", _):
            if frame.token?.text.allSatisfy(\.isNumber) == true { frame.token = nil }
            endToken()
            frame.isRedirecting = true
            rest = rest.drop { "&|".unicodeScalars.contains($0) }
        case (";", _), ("&", _), ("|", _), ("(", _), (")", _), ("\n", _):
            endToken()
            frame.expectsCommand = true
        default: append(next, isLiteral: next != "[" || rest.first == " ")
        }
    }

    private mutating func append(_ scalar: Unicode.Scalar, isLiteral: Bool = true) {
        var token = frame.token.take() ?? Token()
        token.text.unicodeScalars.append(scalar)
        token.isLiteral = token.isLiteral && isLiteral
        frame.token = token
    }

    private mutating func endToken() {
        guard var token = frame.token.take() else { return }
        let name = token.text.prefix { $0.isLetter || $0.isNumber || $0 == "_" }
        let isAssignment = !name.isEmpty && token.text.dropFirst(name.count).first == "="
        token.isCommand =
            frame.expectsCommand && !frame.isRedirecting && !isAssignment
            && !Self.commandPrefixes.contains(token.text)
        if token.isCommand { frame.expectsCommand = false }
        frame.isRedirecting = false
        tokens.append(token)
    }

    /// Begins a command substitution that ends at `terminator`, and marks the enclosing token as not literal.
    private mutating func pushFrame(until terminator: Unicode.Scalar) {
        append("$", isLiteral: false)
        enclosingFrames.append(frame)
        frame = Frame(terminator: terminator)
    }

    /// Ends the current command substitution. Returns `false` at the top level.
    @discardableResult
    private mutating func popFrame() -> Bool {
        guard let enclosing = enclosingFrames.popLast() else { return false }
        frame = enclosing
        return true
    }
}
