#define _GNU_SOURCE
#include "proviso_shims.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Closes every descriptor except those of `config`, and `report_writer`, which has a higher number than all of them.
static bool close_other_descriptors(const proviso_spawn_config *config, int report_writer) {
    const int retained[] = {config->parent_death_pipe < 0 ? -1 : PROVISO_PARENT_DEATH_FD, report_writer};
    int first = config->descriptor_count;
    for (int index = 0; index < 2; index++) {
        if (retained[index] < 0) continue;
        if (first < retained[index] && close_range(first, retained[index] - 1, 0) < 0) return false;
        first = retained[index] + 1;
    }
    return close_range(first, ~0U, 0) == 0;
}

// Sets up the child and executes the program. After vfork it shares the parent's memory, so it makes only system calls.
// Descriptors from `first_free_fd` up cannot collide with a target of dup2. It returns only on failure: true if exec
// failed, and false if the setup did.
//
// chdir and exec come last: a child that blocks in them must not hold the parent's locks and pipes.
static bool exec_child(const proviso_spawn_config *config, int first_free_fd, int report_writer) {
    pid_t self = getpid();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN) signal(number, SIG_DFL);
    }
    if (config->ignores_child_signal) signal(SIGCHLD, SIG_IGN);
    if (config->creates_process_group && setpgid(0, 0) < 0) return false;
    if (config->terminal >= 0 && tcsetpgrp(config->terminal, self) < 0) return false;

    // Duplicates the sources first, because one may have the same number as another's target.
    int copies[config->descriptor_count + 1];
    for (int target = 0; target < config->descriptor_count; target++) {
        int source = config->descriptors[target];
        copies[target] = source < 0 ? -1 : fcntl(source, F_DUPFD_CLOEXEC, first_free_fd);
        if (source >= 0 && copies[target] < 0) return false;
    }
    int pipe_fd = PROVISO_PARENT_DEATH_FD;
    if (config->parent_death_pipe >= 0
        && (dup2(config->parent_death_pipe, pipe_fd) < 0 || fcntl(pipe_fd, F_SETFD, 0) < 0
            || fcntl(pipe_fd, F_SETOWN, config->creates_process_group ? -self : self) < 0
            || fcntl(pipe_fd, F_SETSIG, config->parent_death_signal) < 0 || fcntl(pipe_fd, F_SETFL, O_ASYNC) < 0))
        return false;
    for (int target = 0; target < config->descriptor_count; target++) {
        if (copies[target] >= 0 && dup2(copies[target], target) < 0) return false;
    }
    if (config->closes_other_descriptors && !close_other_descriptors(config, report_writer)) return false;
    if (config->descriptor_limit.rlim_max > 0) setrlimit(RLIMIT_NOFILE, &config->descriptor_limit);
    sigprocmask(SIG_SETMASK, &config->mask, NULL);
    if (config->working_directory && chdir(config->working_directory) < 0) return false;
    execvpe(config->program, config->arguments, config->environment);
    return true;
}

// Executes the program, or writes a proviso_spawn_error to `report_pipe` and exits.
static _Noreturn void run_child(const proviso_spawn_config *config, int report_pipe) {
    int first_free_fd = config->parent_death_pipe < 0 ? config->descriptor_count : PROVISO_PARENT_DEATH_FD + 1;
    int writer = fcntl(report_pipe, F_DUPFD_CLOEXEC, first_free_fd);
    bool is_exec_error = writer >= 0 && exec_child(config, first_free_fd, writer);
    // F_DUPFD_CLOEXEC fails with EINVAL if `first_free_fd` exceeds RLIMIT_NOFILE.
    proviso_spawn_error error = {errno == EINVAL && writer < 0 ? EMFILE : errno, is_exec_error};
    _exit(write(writer >= 0 ? writer : report_pipe, &error, sizeof error) < 0 ? 126 : 127);
}

// Forks with CLONE_INTO_CGROUP. Migrating the child afterwards would wait for every CPU, which takes milliseconds.
// Returns -1 if `control_group` is negative or clone3 fails.
static pid_t fork_into_cgroup(int control_group) {
    struct clone_args arguments = {.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = control_group};
    return control_group < 0 ? -1 : (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
}

pid_t proviso_spawn(const proviso_spawn_config *config, proviso_spawn_error *failure) {
    return proviso_spawn_reporting_pid(config, -1, failure);
}

pid_t proviso_spawn_reporting_pid(const proviso_spawn_config *config, int channel, proviso_spawn_error *failure) {
    // Errors return through a pipe, not shared memory, because sanitizers and emulators turn vfork into fork.
    int report[2];
    if (pipe2(report, O_CLOEXEC) < 0) {
        *failure = (proviso_spawn_error){errno, false};
        return -1;
    }
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    // A sandbox may forbid clone3. The child then starts outside the cgroup, which the caller can detect.
    pid_t child = fork_into_cgroup(config->control_group);
    if (child < 0) child = vfork();
    if (child == 0) {
        proviso_report forked = {proviso_report_forked, getpid()};
        if (channel >= 0) send(channel, &forked, sizeof forked, MSG_NOSIGNAL);
        run_child(config, report[1]);
    }
    *failure = (proviso_spawn_error){child < 0 ? errno : 0, false};
    close(report[1]);
    if (child > 0 && read(report[0], failure, sizeof *failure) > 0) waitpid(child, NULL, 0);
    close(report[0]);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure->code != 0 ? -1 : child;
}

pid_t proviso_spawn_nonblocking(const proviso_spawn_config *config, int report_pipe) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t child = _Fork();
    if (child == 0) run_child(config, report_pipe);
    int code = errno;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return child < 0 ? -code : child;
}

int proviso_pipe(int descriptors[2]) { return pipe2(descriptors, O_CLOEXEC); }

int proviso_pidfd_open(pid_t pid) { return (int)syscall(SYS_pidfd_open, pid, 0); }

int proviso_pidfd_signal(int pidfd, int signal, int value) {
    siginfo_t info = {.si_signo = signal, .si_code = SI_QUEUE};
    info.si_pid = getpid();
    info.si_uid = getuid();
    info.si_int = value;
    return (int)syscall(SYS_pidfd_send_signal, pidfd, signal, &info, 0);
}

int proviso_first_realtime_signal(void) { return SIGRTMIN; }
