import ProvisoRuns

/// The text of `--help`.
extension Subcommand {
    static let programSummary: String = "run a command only when its conditions are satisfied"
    static let examples: [(purpose: String, command: String)] = [
        (
            "Back up after polkit authentication and a confirmation.",
            "proviso run --if polkit:org.example.backup --if 'confirm:Back up now?' -- restic backup ~"
        ),
        (
            "Wait for AC power and a lock, and stop if the machine goes offline.",
            "proviso run --name backup --lock backup --wait 6h --if ac-power --while online -- restic backup ~"
        ),
        (
            "Save a run as a task, which a timer starts.",
            "proviso task add backup --every daily --wait 12h --while ac-power --retry 3 -- restic backup ~"
        ),
        (
            "Let users trim the disks as root, with their own password.",
            "sudo proviso task add --system trim --allow self --if ac-power -- fstrim --all"
        ),
    ]

    /// The text of `proviso --help`.
    static var overview: String {
        let commands = Table.format(documented.map { [$0.name, $0.summary ?? ""] }).map { "  " + $0 }
        var lines = ["proviso: \(programSummary)", "", "Commands:"] + commands
        lines += ["", "Examples:"] + examples.map { "  " + $0.command } + [""]
        lines += ["'proviso COMMAND --help' explains a command, and 'proviso --version' prints the version."]
        return lines.joined(separator: "\n")
    }

    /// The text of `proviso COMMAND --help`.
    var help: String {
        let rows = Table.format((options + [.help]).map { [$0.usage, $0.help] }).map { "  " + $0 }
        let heading = ["Usage: \(usage)", "", "\(summary ?? "For internal use").", ""]
        return (heading + rows + (details.isEmpty ? [] : ["", details])).joined(separator: "\n")
    }
}
