import Proviso

extension ConditionProvider where Self == BlockProvider {
    /// Provides `confirm:QUESTION`.
    public static var confirm: BlockProvider {
        BlockProvider(
            name: "confirm",
            help: "Holds when the user answers yes, at the terminal or in a notification.",
            taking: .request, .argument("QUESTION", as: String.self),
            .option("body", "the text under the question (the command that will run)", as: String.self),
            .option("yes", "the label of the button that approves", default: "Yes"),
            .option("no", "the label of the button that refuses", default: "No"),
            .option("later", "adds a Later button, which prompts again after this delay", as: Duration.self),
            .option("icon", "an icon's name or path", default: "dialog-question"),
            .option("timeout", "how long to wait for an answer", default: Duration.defaultPromptTimeout),
            .option("via", "where to prompt", default: PromptChannel.auto), traits: [.prompts, .asksConsent]
        ) { request, question, body, yes, no, later, icon, timeout, channel in
            let condition = UserConfirmationCondition(
                question, body: body ?? request.purpose ?? "", yes: yes, no: no, later: later, icon: icon,
                timeout: timeout, via: channel, origin: request.origin)
            try condition.alert.validate()
            return condition
        }
    }

    /// Provides `notifications[:CAPABILITY,...]`.
    public static var notifications: BlockProvider {
        BlockProvider(
            name: "notifications",
            help:
                "Holds when a notification daemon with those capabilities answers and reports no do-not-disturb. "
                + "GNOME, Plasma, swaync, xfce and dunst report that.",
            taking: .argument("CAPABILITY,...", default: ""), traits: [.transient]
        ) { list in
            let names = list.lowercased().split { $0 == "," || $0.isWhitespace }
            return UserNotificationCondition(capabilities: names.map(String.init))
        }
    }
}
