import Foundation
import TestSupport

enum CommandBenchmarks {
    private static let plugins: String = "~/.local/share/proviso/plugins"

    @Sendable static func againstScripts() async throws {
        let (gate, pkcheck) = (
            "proviso run --if polkit:org.example.test.yes", "pkcheck -a org.example.test.yes -p $$"
        )
        let get = { (service: String, property: String) in
            "\"$(gdbus call --system -d org.freedesktop.\(service) -o /org/freedesktop/\(service) "
                + "-m org.freedesktop.DBus.Properties.Get org.freedesktop.\(service) \(property))\""
        }
        try await against("`run` on polkit, against `pkcheck`", "\(gate) -- true", "\(pkcheck) && exec true")
        try await against(
            "`run` on polkit, mains, not metered and a lock, against `pkcheck`, `gdbus` and `flock`",
            "\(gate) --if ac-power --unless metered --lock a -- true",
            "\(pkcheck) && [ \(get("UPower", "OnBattery")) = '(<false>,)' ] && [ \(get("NetworkManager", "Metered")) = '(<uint32 2>,)' ] "
                + "&& exec flock -n lock true")
        try await runScriptOrThrow(
            """
            for l in shell c; do proviso plugin new in-$l --language $l | sed -n 's/^    //p' | sh -e; done
            cp $PROVISO_PROJECT/.build/fixtures/scaffolded.so \(plugins)/in-swift.so
            """)
        try await installManifest()
        for (first, second) in [
            ("in-shell:/", "in-c:/"), ("in-shell:/", "in-swift:/"), ("ac-power", "mains"),
        ] {
            try await Measure.compare("`check` of `\(first)`, and of `\(second)`", rounds: 101) {
                try Measure.program("proviso check --if \(first)")
            } with: {
                try Measure.program("proviso check --if \(second)")
            }
        }
        try await Measure.compare("`true`, and `proviso --version`", rounds: 101) {
            try Measure.program("true")
        } with: {
            try Measure.program("proviso --version")
        }
        for extra in ["--if in-shell:/", "--name a", "--lock a", "--while path:/"] {
            try await Measure.compare("`run`, and `run \(extra)`", rounds: 101) {
                try Measure.program("proviso run -- true")
            } with: {
                try Measure.program("proviso run \(extra) -- true")
            }
        }
    }

    @Sendable static func atTenTimesTheSize() async throws {
        try await runScriptOrThrow(
            """
            for size in 50 500; do
                mkdir -p $size/proviso/plugins
                for i in $(seq $size); do cp /bin/true $size/proviso/plugins/p$i; echo '{help: "x"}' >$size/proviso/plugins/p$i.json; done
                export XDG_STATE_HOME=~/$size
                for i in $(seq $((size * 20))); do proviso run --name n$((i % (size / 5))) --if path:/ -- true; done
                for i in $(seq $((size / 5))); do proviso run --name w$i --wait forever --if after:never --or time:0:00-0:01 -- sleep 999 &>/dev/null & done
            done
            """)
        let cases: [(String, (Int) -> String)] = [
            ("`run` that names none of 50 and 500 plugins", { _ in "run --if path:/ -- true" }),
            ("`conditions` with 50 and 500 plugins", { _ in "conditions" }),
            ("`status` with 10 and 100 runs in progress", { _ in "status" }),
            ("`log` with 1,000 and 10,000 records", { _ in "log" }),
            ("`log --limit all` with 1,000 and 10,000 records", { _ in "log --limit all" }),
            ("`run --name` with 1,000 and 10,000 records", { _ in "run --name n1 -- true" }),
            (
                "`check` with 50 and 500 conditions",
                { "check" + String(repeating: " --if path:/", count: $0) }
            ),
            ("`check` with 50 and 500 plugins", { "check" + (1...$0).map { " --if p\($0)" }.joined() }),
        ]
        for (name, words) in cases {
            let sample = { (size: Int) in
                try Measure.program(
                    "env XDG_DATA_HOME=/home/tester/\(size) XDG_STATE_HOME=/home/tester/\(size) proviso \(words(size))"
                )
            }
            try await Measure.compare(name) {
                try sample(50)
            } with: {
                try sample(500)
            }
        }
        try await runScriptOrThrow("pkill -x proviso")
    }

    @Sendable static func waiting() async throws {
        try await installManifest()
        var delays: [Double] = []
        for round in 0..<21 {
            try await runScriptOrThrow(
                "set-power-supply unplug; wait-until proviso check --unless ac-power; rm -f flag")
            let run = try Shell(
                "exec proviso run --wait 1h --if ac-power --or mains --or path:flag --unless metered -- echo RAN"
            )
            try await run.wait(for: "waiting")
            try await Task.sleep(for: .milliseconds(100))
            if round == 0 {
                let before = try Measure.status("voluntary_ctxt_switches", of: run.pid)
                try await Task.sleep(for: .seconds(30))
                let wakeUps = try Measure.status("voluntary_ctxt_switches", of: run.pid) - before
                let (threads, resident) = try (
                    Measure.status("Threads", of: run.pid), Measure.status("VmRSS", of: run.pid)
                )
                Measure.say(
                    "Waiting for 30 s: \(wakeUps) wake-ups, \(threads) thread, \(resident) KiB resident")
            }
            delays.append(
                try await Measure.time {
                    close(creat("flag", 0o600))
                    try await run.wait(for: "RAN")
                })
        }
        var signalled: [Double] = []
        try await runScriptOrThrow("set-power-supply plug; wait-until proviso check --if ac-power")
        for _ in 0..<21 {
            try await runScriptOrThrow(
                "configure-network metered 1 yes; wait-until proviso check --if metered")
            let run = try Shell(
                """
                gdbus monitor --system --dest org.freedesktop.NetworkManager > >(while read -r l; do if [[ $l == *"'Metered': <uint32 2>"* ]]; then echo "signal $EPOCHREALTIME"; fi; done) &
                proviso run --wait 1h --if mains --unless metered -- date '+start %s.%N'; wait $!
                """)
            try await run.wait(for: "waiting")
            try await runScriptOrThrow("sleep 0.1; configure-network metered 1 no")
            for word in ["signal ", "start "] { try await run.wait(for: word) }
            let times = ["signal ", "start "].map { word in
                run.combinedOutput.split(separator: "\n").compactMap { Double($0.trimmingPrefix(word)) }.first
                {
                    $0 > 0
                } ?? .nan
            }
            signalled.append((times[1] - times[0]) * 1e6)
            try await runScriptOrThrow("pkill gdbus")
        }
        Measure.say(
            "From NetworkManager's signal to the command: median \(Measure.figure(Measure.median(signalled))) µs, worst \(Measure.figure(signalled.max() ?? 0)) µs"
        )
        Measure.say(
            "From the change to the command's output: median \(Measure.figure(Measure.median(delays))) µs, worst \(Measure.figure(delays.max() ?? 0)) µs"
        )
    }

    /// The time is taken inside the work, which spins on the clock and notes where that jumps.
    @Sendable static func pausing() async throws {
        try await runScriptOrThrow(
            """
            cat >spinner <<'END'
            #!/usr/bin/python3
            import os, time
            while True:
                start = last = time.monotonic()
                os.remove("ok")
                while (now := time.monotonic()) - last < 0.05:
                    last = now
                print("pause", (last - start) * 1e6, flush=True)
                time.sleep(0.05)
            END
            chmod +x spinner; for i in $(seq 500); do sleep 999 &>/dev/null & done
            """)
        for (name, prefix) in [("a subreaper", ""), ("a control group", "systemd-run --user -qPGd")] {
            let run = try Shell(
                "touch ok; exec \(prefix) /run/test/bin/proviso run --name p --while path:ok --on-loss pause -- sh -c './spinner; true'"
            )
            for round in 1...21 {
                try await run.wait(for: "paused:", count: round)
                try await runScriptOrThrow("sleep 0.1; touch ok")
            }
            try await runScriptOrThrow("proviso cancel p")
            let delays = run.combinedOutput.split(separator: "\n").compactMap {
                Double($0.trimmingPrefix("pause "))
            }
            Measure.say(
                "From a loss to the pause, under \(name): median \(Measure.figure(Measure.median(delays))) µs, worst \(Measure.figure(delays.max() ?? 0)) µs"
            )
        }
        try await runScriptOrThrow("pkill -x sleep")
    }

    /// A plugin that is only a manifest, and says what `ac-power` does.
    private static func installManifest() async throws {
        try await runScriptOrThrow(
            """
            echo '{property: {bus: "system", service: "org.freedesktop.UPower", path: "/org/freedesktop/UPower",
                interface: "org.freedesktop.UPower", name: "OnBattery", equals: false}}' >\(plugins)/mains.json
            """)
    }

    private static func against(_ name: String, _ ours: String, _ script: String) async throws {
        try await Measure.compare(name, rounds: 201) {
            try Measure.program(ours)
        } with: {
            try Measure.program(["sh", "-c", script])
        }
    }
}
