@_spi(Providers) import Proviso
import ProvisoExecution
import ProvisoRuns
import ProvisoTasks

extension Subcommand {
    /// Prints proviso(1), or with the operand `task`, proviso-task(5). `make install` runs it.
    static let manual: Subcommand = Subcommand(name: "manual", operandCount: 0...1) { arguments in
        try Console.print((arguments.operands == ["task"] ? ManualPage.taskFile : .command).text)
        return .exited(0)
    }
}

extension ManualPage {
    fileprivate static var command: ManualPage {
        var page = ManualPage("proviso", section: 1, summary: Subcommand.programSummary)
        page.addSection("SYNOPSIS")
        page.addCodeBlock(Subcommand.documented.map(\.usage))
        page.addSection("DESCRIPTION")
        page.addParagraph(
            """
            Proviso runs a command only when its gate, a set of conditions and locks, is satisfied. It can wait for
            the gate, monitor conditions while the command runs, and record why a run was blocked. The workload is
            the command and its descendant processes. A task is a saved command with its conditions and options,
            which a schedule, a trigger or a user starts.
            """)
        page.addParagraph(
            """
            The resume window lasts from a suspend until 60 seconds after the resume. During it, a lost --while
            condition only pauses the workload, and --wait does not expire. Time in suspend counts towards --wait,
            but not towards other timeouts or --grace.
            """)
        page.addSection("COMMANDS")
        for subcommand in Subcommand.documented {
            page.addSubsection(subcommand.name)
            page.addParagraph((subcommand.summary ?? "") + ".\n" + subcommand.details)
            for option in subcommand.options { page.addDefinition(option.usage, [option.help]) }
        }
        page.addSection("CONDITIONS")
        for provider in RunContext.user.bundledDescriptions {
            page.addDefinition(
                provider.usage,
                [provider.help] + (provider.options ?? [:]).sorted(by: <).map { "--with \($0): \($1)" })
        }
        page.addExitStatusSection()
        page.addEnvironmentAndFilesSections()
        page.addSection("EXAMPLES")
        for example in Subcommand.examples {
            page.addParagraph(example.purpose)
            page.addCodeBlock([example.command])
        }
        page.addSection("SEE ALSO")
        page.addParagraph("proviso-task(5), polkit(8), systemd.time(7)")
        return page
    }

    fileprivate static var taskFile: ManualPage {
        var page = ManualPage("proviso-task", section: 5, summary: "task file format")
        page.addSection("SYNOPSIS")
        page.addCodeBlock(["~/.config/proviso/tasks/NAME.task", "/etc/proviso/tasks/NAME.task"])
        page.addSection("DESCRIPTION")
        page.addParagraph(
            """
            Each line contains a key, an optional =, and a value that extends to the end of the line.
            The keys are the options of 'proviso task add' without the leading dashes. Their order is significant:
            'or' and 'with' apply to the preceding condition. Every task requires 'run'.
            """)
        page.addParagraph(
            """
            A line that starts with # is a comment. One that starts with + continues the previous value after a newline.
            A file can contain at most 64 KiB and 256 settings. It must be writable only by its owner and root.
            """)
        page.addParagraph(
            """
            'proviso task edit NAME' validates a change before applying it. A waiting run reloads the file.
            If you change 'every' or add 'whenever' by editing the file directly, run 'proviso task enable NAME'.
            """)
        page.addParagraph(
            """
            An occurrence of 'every' or a firing of 'whenever' makes the task due. It remains due across
            suspend, logout, reboot and power loss, until its run ends. An interrupted command runs again
            only if a retry remains.
            """)
        page.addParagraph(
            """
            Without 'wait', a scheduled task waits indefinitely for locks, power, the network, mounts, paths
            and a notification daemon. Any other unmet condition skips the occurrence. Without 'stale', the task
            is reported as stale once, 3 days after an occurrence that has not led to a success.
            """)
        page.addSection("KEYS")
        for option in CommandOption.task {
            page.addDefinition(String(option.usage.dropFirst(2)), [option.help])
        }
        page.addSection("EXAMPLES")
        page.addParagraph("This task runs a backup every night on AC power, and pauses it on battery.")
        page.addCodeBlock([
            "description  Back up my documents", "every        daily", "wait         12h",
            "while        ac-power", "on-loss      pause", "run          restic backup ~/Documents",
        ])
        page.addSection("SEE ALSO")
        page.addParagraph("proviso(1), systemd.time(7)")
        return page
    }

    private mutating func addExitStatusSection() {
        addSection("EXIT STATUS")
        addParagraph("'run' and 'start' exit with the status of the command, or else with one of these.")
        let definitions: [(ExitCode, String)] = [
            (.unmet, "A condition is unmet, a lock is held, or a prompt timed out."),
            (.lost, "A --while condition was lost, and the workload was terminated."),
            (.refused, "A user or a policy denied the run."),
            (.timedOut, "The --time-limit expired, and the workload was terminated."),
            (.error, "A verdict is unknown, the request is invalid, or writing the output failed."),
            (.notExecutable, "The command is not executable."), (.notFound, "The command was not found."),
        ]
        for (status, definition) in definitions { addDefinition("\(status.rawValue)", [definition]) }
        addParagraph(
            """
            'check' exits with 0 if the gate is satisfied, with \(ExitCode.checkUnsatisfied.rawValue) for unmet or refused,
            and with \(ExitCode.checkError.rawValue) for unknown or a usage error, as systemd's ExecCondition= expects.
            """)
    }

    private mutating func addEnvironmentAndFilesSections() {
        addSection("ENVIRONMENT")
        addDefinitions([
            "XDG_CONFIG_HOME, XDG_STATE_HOME":
                "The base directories of your tasks and run records (~/.config and ~/.local/state).",
            "XDG_DATA_HOME, XDG_DATA_DIRS": "The plugin search path: proviso/plugins under each directory.",
            "DBUS_SESSION_BUS_ADDRESS":
                "The session bus address. If it is unset, as under cron, Proviso locates the bus.",
            "SSH_CONNECTION, SSH_TTY": "If either is set, prompts appear only on the terminal.",
            "VISUAL, EDITOR": "The editor for 'task edit'.",
            "NO_COLOR": "If set, disables colored output.",
        ])
        addSection("FILES")
        addDefinitions([
            "~/.config/proviso/tasks/, /etc/proviso/tasks/":
                "Your tasks, and the system's. See proviso-task(5).",
            "~/.local/state/proviso/, /var/lib/proviso/":
                "Your run records, stored output, task state and notifications, and the system's.",
            "~/.local/share/proviso/plugins/, /usr/local/share/proviso/plugins/, /usr/share/proviso/plugins/":
                "Plugins.",
            "proviso-host, in the same directory as proviso": "The host process for native plugin modules.",
            "/dev/shm/proviso-UID/, ~/.local/state/proviso/locks/": "Lock files.",
            "~/.config/systemd/user/proviso-*, /etc/systemd/system/proviso-*":
                "The systemd units that Proviso generates for tasks.",
        ])
    }
}
