import Proviso
import TestSupport
import Testing

/// The conditions about files, processes and time.
@Suite(.requiresContainer)
struct LocalConditionTests {
    @Test func pathMountAndCommandConditionsTrackChanges() async throws {
        try await withTestContainer {
            try await expectWaitThenRun(
                "--if 'path:~/a/b/c'", reason: "does not exist", until: "mkdir -p a/b; touch a/b/c")
            try await expectWaitThenRun("--unless path:a/b/c", reason: "it exists", until: "mv a z")
            try await runScriptOrThrow("mkdir /tmp/far 'my disk'; ln -s /tmp/far/target link")
            try await expectWaitThenRun(
                "--if path:link", reason: "does not exist", until: "touch /tmp/far/target")
            try await expectScript(
                "mkdir -m 0 shut; proviso check --unless path:shut/x", exitCode: 255,
                outputContains: "Permission denied")
            try await expectWaitThenRun(
                "--if 'mounted:my disk/'", reason: "nothing is mounted",
                until: "run-as-user root mount -t tmpfs test 'my disk'")
            try await expectScript("proviso check --if mounted:shut/x", exitCode: 255)
            try await expectScript(
                "proviso check --unless $'path:/tmp\\r'", exitCode: 255, outputContains: "white space")
            try await expectWaitThenRun(
                "--if 'command:test -e go' --with interval=50ms", reason: "status 1", until: "touch go")
            try await expectScript(
                "proviso check --unless 'command:echo why; exit 2'", exitCode: 255,
                outputContains: "status 2: why")
            try await expectScript(
                "expect-status 255 proviso check --if 'command:sleep 1000' --with timeout=100ms; pgrep -x sleep",
                exitCode: 1,
                outputContains: "did not finish")
            try await expectScript("proviso check --if 'command:seq 1000000'")
        }
    }

    @Test func timeWindowOpensAndClosesAtMidnight() async throws {
        try await withTestContainer {
            // A time zone whose midnight is a few seconds away.
            let setTimeZone = "export TZ=$(date -u -d '+4 seconds' +TST+%T); exec"
            try await expectScript(
                "\(setTimeZone) proviso run --if time:00:00-00:30 --wait 60s -- date +%R",
                outputContains: "00:00")
            try await expectScript(
                "\(setTimeZone) proviso run --while time:23:00-00:00 -- sleep 1000 ", exitCode: 76)
            try await expectScript(
                "proviso check --if time:9-9", exitCode: 255, outputContains: "starts when it ends")
        }
    }

    @Test func mountIsFoundInLargeTableWithNonUTF8Names() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                """
                mkdir $'odd\\xff' disk; ln -s $'odd\\xff' link
                sudo sh -c 'for i in $(seq 300); do mount --mkdir -t tmpfs test /mnt/many/$i; done'
                """)
            try await expectWaitThenRun(
                "--if mounted:link --if path:link/a", reason: "nothing is mounted",
                until: "sudo mount -t tmpfs test $'odd\\xff'; touch link/a")
            try await expectScript(
                "sudo mount -t tmpfs test disk; proviso check --unless mounted:disk", exitCode: 1)
            try await expectScript(
                "sudo mount -t tmpfs test /mnt/many; mkdir /mnt/many/7; proviso check --if mounted:/mnt/many/7",
                exitCode: 1)
        }
    }

    @Test func sandboxBindMountsAreIgnored() async throws {
        try await withTestContainer {
            let unit = "sudo systemd-run -qPG --wait --uid tester -p ProtectSystem=strict -p"
            let check = "/run/test/bin/proviso check --if mounted:/mnt/backup"
            try await expectScript(
                "sudo mkdir /mnt/backup; \(unit) ReadWritePaths=/mnt/backup \(check)", exitCode: 1,
                outputContains: "nothing is mounted")
            try await expectScript(
                "sudo mount --bind /opt /mnt/backup; \(unit) ReadWritePaths=/mnt/backup \(check)")
            try await expectScript(
                "sudo mount -t tmpfs test /mnt/backup; \(unit) ReadWritePaths=/mnt/backup \(check)")
            try await expectScript("sudo mount --bind /mnt/backup /mnt/backup; \(check)")
            try await expectScript(
                "\(unit) InaccessiblePaths=/mnt/backup \(check)", exitCode: 255,
                outputContains: "sandbox hides it")
        }
    }

    @Test func deviceOrShareMatchesAtAnyMountPoint() async throws {
        try await withTestContainer {
            // The container has no disk, but the bind-mounted checkout may be on one.
            try await runScriptOrThrow(
                "sudo mount --mkdir -t tmpfs nas:/export /mnt/nas; mkdir .empty; sudo mknod /dev/spare b 240 0"
            )
            try await expectScript(
                "proviso check --unless mounted:nas:/export", exitCode: 1,
                outputContains: "mounted at /mnt/nas")
            try await expectScript(
                "proviso check --if mounted:/dev/spare", exitCode: 1,
                outputContains: "the device is not mounted")
            try await runScriptOrThrow(
                "sudo mkdir -p /dev/disk/by-label; sudo ln -s ../../spare '/dev/disk/by-label/My\\x20Disk'")
            try await expectWaitThenRun(
                "--if 'mounted:LABEL=My Disk'", reason: "not mounted",
                until: "sudo mount -t tmpfs /dev/spare .empty")
            try await expectScript(
                "proviso check --unless mounted:/dev/spare", exitCode: 1,
                outputContains: "mounted at /home/tester/.empty")
        }
    }

    @Test func existingHomePathIsNotTreatedAsGlob() async throws {
        try await withTestContainer {
            try await expectScript("mkdir 'Photos [2020]'; proviso check --if 'path:~/Photos [2020]'")
        }
    }

    @Test func mountWithDeadServerIsUnmet() async throws {
        try await withTestContainer {
            try await runScriptOrThrow("sudo python3 $PROVISO_PROJECT/Tests/Fixtures/mount_dead_fuse.py")
            try await expectScript(
                "proviso check --if mounted:nas:/export", exitCode: 1, outputContains: "server")
            try await runScriptOrThrow("mkdir real far; touch real/a; bindfs --no-allow-other real far")
            try await expectScript("proviso check --if mounted:far --if path:far/a --unless path:far/b")
            try await expectStopOnLoss("--while mounted:far", reason: "server", after: "pkill -KILL bindfs")
            for gate in ["--if path:far", "--if path:far/a", "--unless path:far/a"] {
                try await expectScript("proviso check \(gate)", exitCode: 1, outputContains: "server")
            }
        }
    }

    @Test func hungServerIsUnknownAndDoesNotBlockExit() async throws {
        try await withTestContainer {
            // The outer server forwards each request to the inner one, which is stopped.
            try await runScriptOrThrow(
                "mkdir real inner far; bindfs --no-allow-other real inner; bindfs --no-allow-other inner far; pkill -STOP -f '^bindfs.* real'"
            )
            try await expectScript(
                "expect-status 255 proviso check --unless mounted:far --unless path:far/a --lock a 2>&1 | cat; proviso check --lock a",
                outputContains: "unknown   not mounted:far", "unknown   not path:far/a", "did not answer")
            try await runScriptOrThrow("pkill -KILL bindfs")
        }
    }

    @Test func replacedOpenDirectoryIsStillMonitored() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                "mkdir d; (cd d; exec sleep 1000) &>/dev/null & wait-until pgrep -x sleep")
            try await expectWaitThenRun(
                "--if path:d/x", reason: "does not exist",
                until:
                    "wait-until grep -r inotify /proc/$(pgrep -x proviso)/fdinfo; rmdir d; mkdir d; touch d/x"
            )
        }
    }

    @Test func unrelatedFileEventsCauseNoEvaluation() async throws {
        try await withTestContainer {
            let run = try Shell(
                "exec proviso run --wait 1h --if path:/tmp/flag --if path:/tmp/more --if 'command:rm $(mktemp); echo >>checks' --with interval=1h -- true"
            )
            try await run.wait(for: "waiting")
            try await runScriptOrThrow(
                "for i in $(seq 50); do touch /tmp/other$i; sleep 0.01; done; touch /tmp/flag")
            try await run.wait(for: "waiting", count: 2)
            #expect(try await runScriptOrThrow("wc -l <checks") == "1\n")
            try await runScriptOrThrow("touch /tmp/more")
            try await run.expectExit()
        }
    }

    @Test func processMatchesByFullNameAndExitIsNotPolled() async throws {
        try await withTestContainer {
            try await runScriptOrThrow(
                scriptFile("create-programs-with-unusual-names")
            )
            try await expectWaitThenRun(
                "--if process:A-Program-With-A-Long-Name --with interval=50ms", reason: "not running",
                until: "for p in ./$'\\xff' ./a-*; do $p 1000 &>/dev/null & done")
            try await expectScript(
                "wait-until proviso check --if process:a-script-with-a-long-name.sh --if process:systemd")
            for name in ["a-program", "a-program-with-", "a-program-with-a-long-name-2", "proviso"] {
                try await expectScript("proviso check --if process:\(name)", exitCode: 1)
            }
            try await expectScript(
                "proviso check --unless 'process:sleep 1000'", exitCode: 255,
                outputContains: "write 'process:sleep'")
            try await expectWaitThenRun(
                "--unless process:a-program-with-a-long-name --with interval=1h", reason: "it is running",
                until: "pkill a-program")
        }
    }

    @Test func processConditionExcludesWorkAndIsUnknownWithHiddenProcesses() async throws {
        try await withTestContainer {
            try await expectScript(
                "cp /bin/sleep job; proviso run --while-not process:job --with interval=20ms -- sh -c './job 0.5; true'"
            )
            try await expectScript(
                "sudo systemd-run -qPG --wait --uid tester -p ProtectProc=invisible /run/test/bin/proviso check --unless process:cron",
                exitCode: 255, outputContains: "hidden")
        }
    }
}
