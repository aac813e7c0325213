/// Acquisition and release of the conditions' claims and wait queue entries.
extension Gate {
    /// The result of `acquireClaims()`.
    enum ClaimResult {
        /// All claims are held, and no other contender has acquired one since the conditions were evaluated.
        case acquiredUncontended
        /// All claims are held, but another contender may have held one since the conditions were evaluated.
        case acquired
        /// The claim of this leaf failed, and all others were released.
        case lost(leaf: Int)
    }

    /// Acquires all claims or none, so that no operation waits for one claim while it holds another.
    func acquireClaims() -> ClaimResult {
        var result = ClaimResult.acquiredUncontended
        // A global order, by name, prevents a livelock in which two contenders each acquire half of the claims.
        let order =
            tree.leaves.count > 1
            ? tree.leaves.map(\.condition.name).enumerated().sorted { $0.element < $1.element } : nil
        for position in tree.leaves.indices {
            let index = order?[position].offset ?? position
            guard tree.leaves[index].isClaimable else { continue }
            do {
                switch try tree.leaves[index].condition.claim(context) {
                case .unneeded: continue
                case .held(let claim):
                    claims.append(claim)
                    tree.leaves[index].isClaimed = true
                    if contention?.wasUncontended(index) != true { result = .acquired }
                    continue
                case .lost(let reason): tree.leaves[index].verdict = .unmet(reason)
                }
            } catch {
                tree.leaves[index].verdict = Verdict(error).final
            }
            releaseClaims()
            return .lost(leaf: index)
        }
        leaveWaitQueues()
        return result
    }

    /// Releases the claims and leaves all wait queues.
    func releaseAll() {
        releaseClaims()
        leaveWaitQueues()
    }

    /// Removes and returns the wait queue entries. Each leaves its queue when it is deallocated.
    @discardableResult
    func leaveWaitQueues() -> [any AnyObject & Sendable]? {
        guard let contention else { return nil }
        if context.ticket != nil { context.details.ticket = nil }
        return contention.leaveWaitQueues()
    }

    func releaseClaims() {
        guard !claims.isEmpty else { return }
        claims = []
        for index in tree.leaves.indices where tree.leaves[index].isClaimed {
            tree.leaves[index].isClaimed = false
        }
    }
}
