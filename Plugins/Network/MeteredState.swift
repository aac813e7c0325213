/// Whether a link is metered, as in `NMMetered`. When states are combined, the greatest takes precedence.
enum MeteredState: Comparable, Sendable {
    case no
    case guessNo
    case guessYes
    case yes
}
