@_spi(Providers) import Proviso
@_spi(Providers) import ProvisoSystem

/// Presents an alert on the terminal, on the desktop, or on both.
extension Alert {
    /// Where an alert is presented.
    enum Route: Sendable {
        case terminal
        case desktop(NotificationServer.Info)
        /// On the terminal immediately, and also on the desktop if the notification daemon supports actions.
        case both
    }

    /// Selects the route from `channel`, the terminal of `subject` and the state of the notification daemon.
    ///
    /// - Throws: An error if the alert is invalid, or if no route that `channel` allows is available.
    func selectRoute(for subject: Subject) async throws -> Route {
        try validate()
        let hasTerminal = channel != .notification && subject.isAtOurTerminal
        guard hasTerminal || channel != .terminal else {
            throw RequestError(.unavailable, "there is no terminal to prompt at")
        }
        if hasTerminal {
            if channel == .terminal || Terminal.isRemote { return .terminal }
            // A shared terminal is still preferred to waiting for D-Bus activation of the daemon.
            if !Terminal.isInUse { return .both }
            if await !server.object.service.isRunning { return .both }
        }
        do {
            return .desktop(try await server.readInfoRequiringActions())
        } catch  where channel == .auto && !(error is CancellationError) {
            guard hasTerminal else {
                throw ProvisoError(
                    .unavailable, underlying: error, remedy: "there is no terminal to prompt at either")
            }
            return .terminal
        }
    }

    /// Presents the alert and waits for the response. `onProgress` receives status messages for stderr.
    func present(via route: Route, for subject: Subject, onProgress: (String) -> Void = { _ in }) async throws
        -> AlertResponse
    {
        switch route {
        case .terminal:
            return try await promptOnTerminal(for: subject)
        case .desktop(let info):
            if channel == .auto { onProgress("asking on the desktop: \(title)") }
            return try await promptOnDesktop(info, for: subject)
        case .both:
            return try await promptOnBoth(for: subject, onProgress: onProgress)
        }
    }

    /// Prompts on both and returns the first response. If the notification fails, expires or is dismissed, the terminal
    /// prompt stays open.
    private func promptOnBoth(for subject: Subject, onProgress: (String) -> Void) async throws
        -> AlertResponse
    {
        let (response, isFromDesktop) = try await withThrowingTaskGroup(of: (AlertResponse?, Bool).self) {
            group in
            defer { group.cancelAll() }
            group.addTask { (try await promptOnTerminal(for: subject), false) }
            group.addTask {
                let response = try? await promptOnDesktop(server.readInfoRequiringActions(), for: subject)
                return ([.dismissed, .unanswered].contains(response) ? nil : response, true)
            }
            for try await case (let response?, let isFromDesktop) in group {
                return (response, isFromDesktop)
            }
            throw CancellationError()
        }
        if isFromDesktop, case .button(let index) = response {
            onProgress("answered on the desktop: \(buttons[index])")
        }
        return response
    }

    /// Prompts on the terminal until the input matches a button. An empty line or end of file returns `.dismissed`.
    private func promptOnTerminal(for subject: Subject) async throws -> AlertResponse {
        try await Terminal.withExclusiveUse { terminal in
            let choices = "[\(escapedLabels.joined(separator: "/"))] "
            let lines = bodyLines + ["Asked by \(describeRequester(subject))", title.controlEscaped]
            var prompt = lines.joined(separator: "\n") + " " + choices
            while let input = try await terminal.readLine(prompt: prompt), !input.isEmpty {
                if let index = findButtonIndex(matching: input) { return .button(index) }
                prompt = "Please type one of \(choices)"
            }
            return .dismissed
        }
    }
}
