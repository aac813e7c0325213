import TestSupport

/// The context that starts a run, which determines whether Proviso can create a cgroup for the work.
enum LaunchEnvironment: CaseIterable {
    /// A script in a login session, which cannot create a cgroup.
    case login
    /// A job of a shell with job control.
    case terminal
    case cron
    /// A unit of the user's service manager, which can create a cgroup.
    case userUnit
    /// A system unit with a restricted /proc, without and with cgroup delegation.
    case restrictedUnit
    case restrictedDelegatedUnit

    var hasControlGroup: Bool { self == .userUnit || self == .restrictedDelegatedUnit }

    /// Starts `proviso run` with `arguments`. Writes its pid to the file `pid`, its output to `out`, and its exit status
    /// to `status`. The unit or terminal outlives the run, so that only Proviso terminates the work.
    func start(_ arguments: String) async throws -> Shell {
        try await runScriptOrThrow(
            scriptFile("write-job", arguments))
        let restrictedUnitCommand =
            "sudo systemd-run -qG --wait --uid tester --setenv PATH=$PATH -p ProtectProc=invisible -p ProcSubset=pid"
        let launchScript =
            switch self {
            case .login: "exec sh job"
            case .terminal: "exec run-in-pty bash -m job"
            case .cron:
                "echo \"@reboot PATH=$PATH sh job\" | crontab -; sudo rm -f /run/crond.reboot; sudo systemctl restart cron"
            case .userUnit: "exec systemd-run --user -qG --wait --setenv PATH sh job"
            case .restrictedUnit: "exec \(restrictedUnitCommand) sh ~/job"
            case .restrictedDelegatedUnit: "exec \(restrictedUnitCommand) -p Delegate=yes sh ~/job"
            }
        return try Shell(launchScript)
    }
}
