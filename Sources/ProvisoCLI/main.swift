import Glibc
import ProvisoSystem

// Fill each closed standard descriptor with /dev/null, so that a socket cannot reuse its number. `O_CLOEXEC` closes it
// again for the command.
for stream in [STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO] where fcntl(stream, F_GETFD) < 0 {
    _ = open("/dev/null", O_RDWR | O_CLOEXEC)
}
// A gate's conditions are evaluated concurrently, and each one that spawns a process needs several descriptors.
DescriptorLimit.raise()
Signals.initializeSignalState()
EventLoop.shared.runProgram {
    let status = await Program.run(Invocation.current)
    Console.flush()
    status.exitProcess()
}
