/// Returns a command that execs the script `Scripts/SUITE/NAME.sh` in the caller's test target.
///
/// - Parameters:
///   - name: The script's file name, without `.sh`.
///   - arguments: The script's positional parameters, which the shell does not expand.
///   - filePath: The calling source file. `SUITE` is its name without `Tests.swift` or `.swift`.
package func scriptFile(_ name: String, _ arguments: String..., filePath: String = #filePath) -> String {
    let components = filePath.split(separator: "/")
    let target = components[components.count - 2]
    let suite = components[components.count - 1].replacing(/(Tests)?\.swift$/, with: "")
    let path = "\(projectDirectory)/Tests/\(target)/Scripts/\(suite)/\(name).sh"
    return "exec bash " + ([path] + arguments).map(quoteForShell).joined(separator: " ")
}

/// Returns `text` as one single-quoted shell argument.
package func quoteForShell(_ text: String) -> String {
    "'" + text.replacing("'", with: #"'\''"#) + "'"
}
