import Glibc

guard CommandLine.argc == 2, let path = CommandLine.unsafeArgv[1], let host = ModuleHost() else {
    let usageMessage =
        "proviso-host: internal helper that runs native modules; use 'proviso plugin test' instead\n"
    write(STDERR_FILENO, usageMessage, usageMessage.utf8.count)
    exit(64)
}
host.serve(path: String(cString: path))
