#define _GNU_SOURCE
#include "proviso_shims.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int proviso_statx(const char *path, proviso_file_status *result) {
    struct statx status;
    if (statx(AT_FDCWD, path, AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, 0, &status) < 0) return -1;
    *result = (proviso_file_status){
        .mount_id = status.stx_mnt_id,
        .is_mount_root = (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0,
        .is_block_device = S_ISBLK(status.stx_mode),
        .device_major = status.stx_rdev_major,
        .device_minor = status.stx_rdev_minor,
    };
    return 0;
}

pid_t proviso_probe_path(const char *path, bool triggers_automount) {
    pid_t child = _Fork();
    if (child != 0) return child;
    close_range(0, ~0U, 0);
    // SIGALRM terminates the probe after 60 seconds, unless it is in an uninterruptible wait.
    sigset_t none;
    sigemptyset(&none);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(60);
    struct statfs file_system;
    // statfs triggers an automount point, and O_PATH does not. If mounting fails, the bare mount point is probed.
    if (triggers_automount && statfs(path, &file_system) == 0) _exit(0);
    int file = open(path, O_PATH);
    _exit(file < 0 || fstatfs(file, &file_system) < 0 ? errno : 0);
}
