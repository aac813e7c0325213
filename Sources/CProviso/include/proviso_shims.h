// C shims for what Swift cannot use directly: headers that the Glibc module omits, variadic system calls, fork and
// vfork, mutable globals, and the concurrency runtime's executor hook.
#ifndef PROVISO_SHIMS_H
#define PROVISO_SHIMS_H

#include <getopt.h>
#include <linux/netlink.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>

// The fcntl commands that <fcntl.h> defines only with _GNU_SOURCE, which Swift's Glibc module does not set.
extern const int PROVISO_F_OFD_GETLK;
extern const int PROVISO_F_OFD_SETLK;
extern const int PROVISO_F_SETPIPE_SZ;

// The wait status macros of <sys/wait.h>. Swift does not import function-like macros.
static inline bool proviso_wifexited(int status) { return WIFEXITED(status); }
static inline bool proviso_wifstopped(int status) { return WIFSTOPPED(status); }
static inline bool proviso_wifcontinued(int status) { return WIFCONTINUED(status); }
static inline int proviso_wexitstatus(int status) { return WEXITSTATUS(status); }
static inline int proviso_wtermsig(int status) { return WTERMSIG(status); }
static inline int proviso_wstopsig(int status) { return WSTOPSIG(status); }

// The descriptor number of the parent-death pipe in a child. It is high, so that no shell script redirects it by
// accident.
#define PROVISO_PARENT_DEATH_FD 63

// The arguments of proviso_spawn.
typedef struct {
    const char *_Nullable program;
    char *_Nullable const *_Nullable arguments;
    char *_Nullable const *_Nullable environment;
    // The child's working directory, or NULL to inherit it.
    const char *_Nullable working_directory;
    // The child's descriptor N becomes descriptors[N], or is inherited where that is negative.
    const int *_Nullable descriptors;
    int descriptor_count;
    bool closes_other_descriptors;
    bool creates_process_group;
    bool ignores_child_signal;
    // The child's signal mask.
    sigset_t mask;
    // The read end of the parent-death pipe, or -1. When its last writer closes, the kernel sends parent_death_signal
    // (through O_ASYNC and F_SETSIG) to the child, or to the child's new process group.
    int parent_death_pipe;
    int parent_death_signal;
    // A terminal whose foreground process group becomes the child's new group, or -1.
    int terminal;
    // A descriptor of the cgroup directory in which to start the child, or -1.
    int control_group;
    // The child's RLIMIT_NOFILE, or zeros to inherit it.
    struct rlimit descriptor_limit;
} proviso_spawn_config;

// Why a child could not be spawned.
typedef struct {
    // The errno.
    int code;
    // Whether exec failed, as opposed to the setup before it.
    bool is_exec_error;
} proviso_spawn_error;

// Spawns a child and returns its pid, or sets *failure and returns -1. Unlike posix_spawn, it arms the parent-death
// pipe before exec, so there is no window in which killing the parent would orphan the child.
pid_t proviso_spawn(const proviso_spawn_config *_Nonnull config, proviso_spawn_error *_Nonnull failure);

// Like proviso_spawn, but the child first sends proviso_report_forked on the socket `channel`, unless that is -1.
pid_t proviso_spawn_reporting_pid(const proviso_spawn_config *_Nonnull config, int channel,
                                  proviso_spawn_error *_Nonnull failure);

// Like proviso_spawn, but it returns before the child's chdir and exec, which block on a hung file system. A child that
// fails writes a proviso_spawn_error to `report_pipe` and exits. Returns the pid, or a negated errno. It ignores
// config->control_group.
pid_t proviso_spawn_nonblocking(const proviso_spawn_config *_Nonnull config, int report_pipe);

// The process name for a forked child, and the location and size of the argv memory that it overwrites with that name.
typedef struct {
    const char *_Nonnull name;
    char *_Nullable arguments;
    long argument_size;
} proviso_process_title;

// The arguments of proviso_start_subreaper.
typedef struct {
    proviso_process_title title;
    const proviso_spawn_config *_Nonnull command;
    // The socket on which the subreaper sends each proviso_report. Receiving a byte sets kills_workload, and end of
    // file means that the parent has died.
    int channel;
    // The descriptors that stay open in the subreaper, in ascending order. They include `channel`.
    const int *_Nullable retained;
    int retained_count;
    // If the parent dies, the subreaper executes /proc/self/exe: immediately with `kill_argv` if kills_workload is set,
    // and otherwise with `cleanup_argv` after the command has exited. If `cleanup_argv` is NULL, it exits instead.
    bool kills_workload;
    char *_Nullable const *_Nullable cleanup_argv;
    char *_Nullable const *_Nullable kill_argv;
} proviso_subreaper_config;

// The type of a message from the subreaper, which determines the meaning of its value.
typedef enum {
    // The value is the command's pid. The command's own process sends the first before its exec, so the pid is known
    // even if the subreaper is killed before it can send the second.
    proviso_report_forked,
    proviso_report_started,
    // The value is the errno of exec, or of the setup before it.
    proviso_report_exec_failed,
    proviso_report_setup_failed,
    // The value is the stop signal.
    proviso_report_stopped,
    // The value is the pid of the child that was continued.
    proviso_report_continued,
    // The value is the command's wait status.
    proviso_report_exited,
    // The subreaper has no children left.
    proviso_report_all_exited,
} proviso_report_kind;

typedef struct {
    proviso_report_kind kind;
    int value;
} proviso_report;

// Forks a subreaper that spawns config->command. Returns the subreaper's pid, or a negated errno.
pid_t proviso_start_subreaper(const proviso_subreaper_config *_Nonnull config);
// Forks a process that blocks every signal and sleeps until its parent dies. Returns its pid, or a negated errno.
pid_t proviso_start_signal_probe(const proviso_process_title *_Nonnull title);

// Sets PR_SET_CHILD_SUBREAPER on the calling process.
int proviso_set_child_subreaper(void);
int proviso_set_process_name(const char *_Nonnull name);
// Calls pipe2 with O_CLOEXEC.
int proviso_pipe(int descriptors[_Nonnull 2]);
int proviso_pidfd_open(pid_t pid);
// Sends a signal that carries `value`, as sigqueue does.
int proviso_pidfd_signal(int pidfd, int signal, int value);
int proviso_first_realtime_signal(void);

// The fields of struct statx that Proviso uses.
typedef struct {
    uint64_t mount_id;
    bool is_mount_root;
    bool is_block_device;
    uint32_t device_major, device_minor;
} proviso_file_status;

// Calls statx without contacting a file server or triggering an automount. Returns 0, or -1 with errno set.
int proviso_statx(const char *_Nonnull path, proviso_file_status *_Nonnull result);

// Forks a child that calls statfs on `path`, which contacts its file server, and exits with the errno or 0. The child
// closes every descriptor, so it holds no lock or pipe if it hangs. Returns its pid, or -1. An automount point at the
// end of `path` is triggered only with `triggers_automount`.
pid_t proviso_probe_path(const char *_Nonnull path, bool triggers_automount);

// The state of getopt_long, whose mutable globals Swift 6 cannot access. Zero it before the first call.
typedef struct {
    // optind.
    int next;
    // The index of the argument at which the last call started.
    int argument_index;
    // optarg.
    const char *_Nullable value;
} proviso_getopt_state;

// Calls getopt_long once, updates *scan, and returns the option's code.
int proviso_next_option(int argc, char *_Nullable const *_Nonnull argv, const struct option *_Nonnull options,
                        proviso_getopt_state *_Nonnull scan);

// Installs swift_task_enqueueGlobal_hook, so that `enqueue` receives every job for Swift's global executor.
void proviso_install_executor_hook(void (*_Nonnull enqueue)(void *_Nonnull job));
// Runs such a job on the calling thread.
void proviso_run_job(void *_Nonnull job);

#endif
