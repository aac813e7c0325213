import Glibc

/// A policy for the delay between attempts. Every delay is clamped to the range from zero to one year.
public struct Backoff: Sendable {
    private static let maxDelaySeconds: Double = 365 * 86_400

    private let seconds: @Sendable (_ attemptsMade: Double) -> Double

    /// Creates a policy that calls `delay` with the number of attempts made so far.
    public init(_ delay: @escaping @Sendable (_ attemptsMade: Int) -> Duration) {
        seconds = { delay(Int(min($0, 1e15))).seconds }
    }

    private init(seconds: @escaping @Sendable (Double) -> Double) { self.seconds = seconds }

    /// Returns a policy that always waits for `delay`.
    public static func constant(_ delay: Duration) -> Backoff { Backoff(seconds: { _ in delay.seconds }) }

    /// Returns a linear policy that starts at `first` and adds `step` after each attempt.
    public static func incrementing(from first: Duration, by step: Duration) -> Backoff {
        Backoff(seconds: { first.seconds + step.seconds * ($0 - 1) })
    }

    /// Returns an exponential policy that starts at `first` and multiplies by `factor` after each attempt.
    public static func exponential(from first: Duration, factor: Double = 2) -> Backoff {
        Backoff(seconds: { first.seconds * pow(factor, $0 - 1) })
    }

    /// Returns a policy whose delays are `unit` multiplied by the Fibonacci numbers 1, 1, 2, 3, 5 and so on.
    public static func fibonacci(_ unit: Duration) -> Backoff {
        let root = 5.0.squareRoot()
        return Backoff(seconds: { unit.seconds * (pow((1 + root) / 2, $0) / root).rounded() })
    }

    /// Returns a copy whose delays do not exceed `limit`.
    public func capped(at limit: Duration) -> Backoff {
        Backoff(seconds: { min(seconds($0), limit.seconds) })
    }

    /// Returns a copy that reduces each delay by a random part of at most `fraction`, to desynchronize clients.
    public func jittered(by fraction: Double = 0.5) -> Backoff {
        let maxFraction = fraction > 0 ? min(fraction, 1) : 0
        return Backoff(seconds: {
            min(seconds($0), Self.maxDelaySeconds) * (1 - .random(in: 0...maxFraction))
        })
    }

    /// Returns the delay after the attempt with the 1-based number `attempt`.
    public func delay(afterAttempt attempt: Int) -> Duration {
        let seconds = seconds(Double(max(1, attempt)))
        return seconds > 0
            ? .microseconds(Int64((min(seconds, Self.maxDelaySeconds) * 1e6).rounded())) : .zero
    }
}
