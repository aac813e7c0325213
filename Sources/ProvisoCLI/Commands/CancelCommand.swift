@_spi(Providers) import Proviso
import ProvisoDBus
import ProvisoSystem

extension Subcommand {
    static let cancel: Subcommand = Subcommand(
        name: "cancel", synopsis: "NAME",
        summary: "Cancel a named run that is waiting, prompting or running",
        details:
            "The workload receives SIGTERM, and then SIGKILL after the run's --grace.\nThe exit status is 1 if no such run is in progress.",
        options: [.system], operandKind: .runName, operandCount: 1...1, usesSystemService: true
    ) { arguments in
        let name = try ResourceName(arguments.operands[0])
        let repository = try await arguments.runRepository
        do {
            if try await repository.cancel(name) { return .exited(0) }
        } catch let error as DBusError where error.name == .accessDenied {
            Console.printError("not cancelled: \(error)")
            return ExitStatus(.refused)
        }
        let hint = name.description.suggestion(
            from: try await repository.activeRuns(named: nil).compactMap { try? $0.get().name })
        Console.printError("no run called \(name.description.quoted) is in progress\(hint)")
        return .exited(1)
    }
}
