// free-space:SIZE is satisfied when a file system has at least SIZE available, as in free-space:10G.
//
//     cc -shared -fPIC -O2 -I ../../../Sources/CProvisoPlugin -o free-space.so free-space.c
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/statvfs.h>

#include <proviso_plugin.h>

// Parses a size such as 500M, 1.5G or 2 GiB into bytes. Returns a negative number if `text` is invalid.
static double parse_size(const char *text) {
    static const char units[] = "KMGT";
    char *rest;
    double size = strtod(text, &rest);
    if (rest == text || !(size >= 0)) return -1;
    while (isspace((unsigned char)*rest)) rest++;
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        size *= (double)(1ULL << 10 * (unit - units + 1));
        rest++;
    }
    return !*rest || !strcasecmp(rest, "B") || !strcasecmp(rest, "iB") ? size : -1;
}

static void describe(const proviso_call *call) {
    call->finish(call->id, 0,
                 "{help: 'Holds when a file system has at least SIZE free, such as 10G.', argument: 'SIZE',"
                 " options: {path: 'any path on the file system (/)'}, interval: '30s'}");
}

static void evaluate(const proviso_call *call) {
    const char *path = call->option_count > 0 ? call->options[0].value : "/";
    double required = parse_size(call->argument);
    struct statvfs file_system;
    char reason[512];
    if (required < 0) {
        call->finish(call->id, PROVISO_BAD_REQUEST, "invalid SIZE: expected a value such as 500M or 10G");
    } else if (statvfs(path, &file_system) != 0) {
        snprintf(reason, sizeof reason, "cannot statvfs %s: %s", path, strerror(errno));
        call->finish(call->id, PROVISO_UNKNOWN, reason);
    } else {
        double available = (double)file_system.f_bavail * (double)file_system.f_frsize;
        snprintf(reason, sizeof reason, "%s has %.1f GiB free", path, available / (1 << 30));
        call->finish(call->id, available >= required ? PROVISO_SATISFIED : PROVISO_UNMET, reason);
    }
}

const proviso_plugin *proviso_plugin_entry(void) {
    static const proviso_plugin plugin = {
        .abi_version = PROVISO_PLUGIN_ABI_VERSION,
        .describe = describe,
        .evaluate = evaluate,
    };
    return &plugin;
}
