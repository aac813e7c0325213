extension OperationEvent {
    /// A set of event kinds.
    public struct Kinds: OptionSet, Sendable {
        /// The bit mask.
        public let rawValue: UInt16

        /// Creates a set from a bit mask.
        public init(rawValue: UInt16) { self.rawValue = rawValue }

        /// Creates the kind of the transition to `state`. Its bit index is the state's raw value.
        init(entering state: OperationState) { rawValue = 1 << UInt16(state.rawValue) }

        /// Every kind.
        public static var all: Kinds { Kinds(rawValue: 0x7FFF) }
        /// The state transition events.
        public static var stateChanges: Kinds {
            [.added, .evaluating, .ready, .started, .finishing, .finished]
        }
        /// The condition events: `waiting`, `preparing`, `asking`, `notice`, `lost` and `regained`.
        public static var conditions: Kinds { Kinds(rawValue: 1 << 6) }
        /// ``OperationEvent/added``.
        public static var added: Kinds { Kinds(entering: .pending) }
        /// ``OperationEvent/evaluating``.
        public static var evaluating: Kinds { Kinds(entering: .evaluating) }
        /// ``OperationEvent/ready``.
        public static var ready: Kinds { Kinds(entering: .ready) }
        /// ``OperationEvent/started``.
        public static var started: Kinds { Kinds(entering: .executing) }
        /// ``OperationEvent/finishing``.
        public static var finishing: Kinds { Kinds(entering: .finishing) }
        /// ``OperationEvent/finished(_:)``.
        public static var finished: Kinds { Kinds(entering: .finished) }
        /// ``OperationEvent/progressed(_:)``.
        public static var progressed: Kinds { Kinds(rawValue: 1 << 7) }
        /// ``OperationEvent/produced(_:)``.
        public static var produced: Kinds { Kinds(rawValue: 1 << 8) }
        /// ``OperationEvent/cancelled(_:)``.
        public static var cancelled: Kinds { Kinds(rawValue: 1 << 9) }
        /// Not an event: a flag that makes the scheduler record the time at which the operation is added.
        static var enqueueTime: Kinds { Kinds(rawValue: 1 << 15) }
    }

    var kind: Kinds {
        switch self {
        case .waiting, .preparing, .asking, .notice, .lost, .regained: .conditions
        case .progressed: .progressed
        case .produced: .produced
        case .cancelled: .cancelled
        case .added, .evaluating, .ready, .started, .finishing, .finished:
            state.map(Kinds.init(entering:)) ?? []
        }
    }
}
