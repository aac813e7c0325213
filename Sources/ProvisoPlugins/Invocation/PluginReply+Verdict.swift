import CProvisoPlugin
@_spi(Providers) import Proviso
import ProvisoNative

extension PluginReply {
    /// Converts the reply of the plugin at `path` to a verdict.
    ///
    /// - Throws: `RequestError` for `PROVISO_BAD_REQUEST`, or `PluginError` for a status that is not a verdict and for
    ///   `PROVISO_LATER` without a delay.
    func makeVerdict(path: String, call: PluginCall) throws -> Verdict {
        switch Int(status) {
        case PROVISO_SATISFIED: return .satisfied(text ?? "the plugin returned satisfied")
        case PROVISO_UNMET: return .unmet(text ?? "the plugin returned unmet")
        case PROVISO_MOOT: return .moot(text ?? "the plugin returned not applicable")
        case PROVISO_REFUSED: return .refused(text ?? "the plugin returned refused")
        case PROVISO_LATER where call.mayPrompt:
            let repliedDelay = text.flatMap { try? Duration(parsing: $0) }
            guard let delay = try repliedDelay ?? call.request.duration("later") else {
                throw PluginError(
                    path, "returned Later without a delay; make it print a duration, or add --with later=30m")
            }
            return .postponed(for: delay)
        case PROVISO_BAD_REQUEST: throw RequestError(text ?? "the plugin rejected the request")
        default: throw PluginError(path, "returned status \(status)" + (text.map { ": \($0)" } ?? ""))
        }
    }
}
