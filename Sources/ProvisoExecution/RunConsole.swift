import ProvisoRuns

/// The coordinators' interface to standard error. As a `RunObserver`, it prints a run's progress.
package protocol RunConsole: RunObserver {
    /// Prints `message` on a line of its own.
    func printError(_ message: String)

    /// Blocks until buffered output is written, or a short timeout expires.
    func flush()
}
