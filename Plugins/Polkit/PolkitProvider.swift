@_spi(Providers) import Proviso

/// The values of the `subject` option of `polkit:ACTION`.
private enum SubjectOption: String, CaseIterable, ParameterValue {
    case auto
    case requester = "self"
    case parent

    var party: PolkitAction.Party {
        switch self {
        case .auto: .requesterOrShell
        case .requester: .requester
        case .parent: .parent
        }
    }
}

extension ConditionProvider where Self == BlockProvider {
    /// Provides `polkit:ACTION`.
    public static var polkit: BlockProvider {
        BlockProvider(
            name: "polkit",
            help:
                "Holds when polkit authorizes the action. It prompts for a password if the policy requires one.",
            taking: .argument("ACTION", as: String.self),
            .option(
                "subject", "auto is the calling shell if polkit retains the authorization",
                default: SubjectOption.auto),
            .option("timeout", "how long to wait for the password", default: Duration.defaultPromptTimeout),
            traits: [.prompts, .authorizes]
        ) { AuthorizedFor(.polkit($0.trimmed, subject: $1.party), timeout: $2) }
    }
}
