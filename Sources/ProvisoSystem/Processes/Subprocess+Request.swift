@_spi(Providers) import Proviso

extension Subprocess {
    /// Creates a subprocess for `arguments` with the working directory and the environment of `request`.
    public init(_ arguments: [String], for request: ConditionRequest) {
        self.init(arguments)
        workingDirectory = request.workingDirectory
        if let variables = request.environment {
            environment = variables
            excludedVariablePrefixes = [""]
        }
    }
}
