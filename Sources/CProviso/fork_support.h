// Shared by the subreaper and the signal probe. Both are forks of a process that may have threads, so they call only
// async-signal-safe functions.
#pragma once
#define _GNU_SOURCE
#include "proviso_shims.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

// Forks a child whose process name is title->name and that has every signal blocked. Returns the result of fork, or a
// negated errno.
static inline pid_t fork_with_name(const proviso_process_title *title) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t child = _Fork();
    int code = errno;
    if (child == 0) {
        prctl(PR_SET_NAME, title->name);
    } else {
        pthread_sigmask(SIG_SETMASK, &previous, NULL);
    }
    return child < 0 ? -code : child;
}

// Overwrites the inherited command line with title->name, so that `pkill -f` for the parent does not match this
// process.
static inline void overwrite_argv(const proviso_process_title *title) {
    if (title->argument_size > 0) strncpy(title->arguments, title->name, title->argument_size - 1);
}

// Closes every descriptor that is not in `retained`, which is in ascending order, and clears FD_CLOEXEC on the rest.
static inline void close_descriptors_except(const int *retained, int count) {
    unsigned first = 0;
    for (int index = 0; index < count; first = retained[index++] + 1) {
        if (first < (unsigned)retained[index]) close_range(first, retained[index] - 1, 0);
        fcntl(retained[index], F_SETFD, 0);
    }
    close_range(first, ~0U, 0);
}
