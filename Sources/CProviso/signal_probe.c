#include "fork_support.h"

pid_t proviso_start_signal_probe(const proviso_process_title *title) {
    pid_t parent = getpid(), child = fork_with_name(title);
    if (child != 0) return child;
    close_descriptors_except(NULL, 0);
    overwrite_argv(title);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent) pause();
    _exit(0);
}
