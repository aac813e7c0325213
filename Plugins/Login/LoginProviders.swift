import Proviso

extension ConditionProvider where Self == BlockProvider {
    /// Provides `idle[:DURATION]`.
    public static var idle: BlockProvider {
        BlockProvider(
            name: "idle",
            help: "Holds when your graphical session has been idle, for that long. "
                + "It is unknown on a desktop that does not set logind's IdleHint.",
            taking: .argument("DURATION", default: .zero), opposites: ["active", "busy", "in-use"]
        ) { IdleCondition(for: $0) }
    }

    /// Provides `screen-locked`.
    public static var screenLocked: BlockProvider {
        BlockProvider(
            name: "screen-locked", help: "Holds when your screen is locked.",
            opposites: ["screen-unlocked", "unlocked"]
        ) { _ in ScreenLockedCondition() }
    }
}
