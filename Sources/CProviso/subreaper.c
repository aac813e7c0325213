#include "fork_support.h"

#include <poll.h>
#include <sys/socket.h>

static void send_report(int channel, proviso_report_kind kind, int value) {
    proviso_report message = {kind, value};
    send(channel, &message, sizeof message, MSG_NOSIGNAL);
}

// Reaps children without blocking and reports their state changes on `channel`. Sets *command to 0 once the command has
// exited. Returns whether any child remains.
static bool reap_children(int channel, pid_t *command) {
    int status;
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
        if (WIFCONTINUED(status)) {
            send_report(channel, proviso_report_continued, child);
        } else if (child == *command && WIFSTOPPED(status)) {
            send_report(channel, proviso_report_stopped, WSTOPSIG(status));
        } else if (child == *command) {
            *command = 0;
            send_report(channel, proviso_report_exited, status);
        }
    }
    return child == 0;
}

// Spawns the command, and reaps it and its orphans until none remains or the parent has died.
static _Noreturn void run_subreaper(const proviso_subreaper_config *config) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGTTIN);
    sigaddset(&handled, SIGTTOU);
    proviso_spawn_error failure;
    pid_t command = proviso_spawn_reporting_pid(config->command, config->channel, &failure);
    if (command < 0) {
        send_report(config->channel,
                    failure.is_exec_error ? proviso_report_exec_failed : proviso_report_setup_failed, failure.code);
        _exit(0);
    }
    // Leaves the parent's process group, so that the subreaper survives a SIGKILL to that group and can kill the
    // workload. If the command leads a group, the subreaper joins it, and so receives SIGTTIN and SIGTTOU when any
    // member accesses the terminal. A wrapper such as `timeout` would otherwise hide that stop.
    setpgid(0, config->command->creates_process_group ? command : 0);
    close_descriptors_except(config->retained, config->retained_count);
    overwrite_argv(&config->title);
    send_report(config->channel, proviso_report_started, command);

    bool kills_workload = config->kills_workload;
    int signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    struct pollfd sources[] = {{config->channel, POLLIN, 0}, {signals, POLLIN, 0}};
    while (reap_children(config->channel, &command)) {
        if (sources[0].fd < 0 && (kills_workload || command == 0)) break;
        poll(sources, 2, -1);
        struct signalfd_siginfo info;
        while (read(signals, &info, sizeof info) > 0) {
            if (info.ssi_signo != SIGCHLD) send_report(config->channel, proviso_report_stopped, (int)info.ssi_signo);
        }
        if (sources[0].revents == 0) continue;
        char request;
        if (read(config->channel, &request, 1) == 1) kills_workload = true; else sources[0].fd = -1;
    }
    if (sources[0].fd >= 0) {
        send_report(config->channel, proviso_report_all_exited, 0);
    } else if (config->cleanup_argv != NULL) {
        // Children, open descriptors and the subreaper attribute are all preserved across exec.
        execv("/proc/self/exe", kills_workload ? config->kill_argv : config->cleanup_argv);
    }
    _exit(0);
}

pid_t proviso_start_subreaper(const proviso_subreaper_config *config) {
    pid_t child = fork_with_name(&config->title);
    if (child == 0) run_subreaper(config);
    return child;
}

int proviso_set_child_subreaper(void) { return prctl(PR_SET_CHILD_SUBREAPER, 1); }

int proviso_set_process_name(const char *name) { return prctl(PR_SET_NAME, name); }
