// The ABI between Proviso (the host) and a native condition module, NAME.so.
//
// A module exports one function, proviso_plugin_entry. It is loaded with dlopen and never unloaded.
//
// Memory ownership. Neither side frees memory that the other allocated. A proviso_call, and everything that it points
// to, is owned by the host and is valid only until the function that received it returns: copy what you need. Strings
// passed to `finish` or `declare` are owned by the module, and the host copies them before returning. The function
// table is owned by the module and must remain valid for the lifetime of the process. All strings are NUL-terminated
// UTF-8.
//
// Threading. The table's functions may be called on any thread, and several calls may be pending concurrently. They may
// block. `finish`, `changed` and `declare` may be called on any thread, before or after the function returns.
#ifndef PROVISO_PLUGIN_H
#define PROVISO_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// New versions only add to the ABI, so Proviso also loads modules that were built for an earlier version.
#define PROVISO_PLUGIN_ABI_VERSION 2

// The statuses for `finish`. Any other value gives the verdict unknown.
enum {
    PROVISO_SATISFIED = 0,
    PROVISO_UNMET = 1,
    PROVISO_UNKNOWN = 2,
    PROVISO_BAD_REQUEST = 64,  // Unknown because the request is invalid. This ends a wait.
    PROVISO_MOOT = 69,         // Since ABI 2. Not applicable: the condition and its negation are both unmet.
    PROVISO_LATER = 76,        // Since ABI 2; requires may_prompt. `text` is the delay to the next prompt, as in "30m".
    PROVISO_REFUSED = 77,
};

typedef struct proviso_option {
    const char *key;
    const char *value;
} proviso_option;

typedef struct proviso_call {
    // Identifies this call in `finish`, `changed`, `declare` and `cancel`.
    uint64_t id;
    // The ARGUMENT of NAME:ARGUMENT, or "".
    const char *argument;
    const proviso_option *options;
    size_t option_count;
    // Whether the module may prompt the user.
    bool may_prompt;
    // The process on whose behalf the call is made. The start time is field 22 of /proc/PID/stat.
    int32_t subject_pid;
    uint64_t subject_start_time;
    uint32_t subject_uid;
    // Completes the call. Call it exactly once, even after cancellation. `text` may be NULL.
    void (*finish)(uint64_t id, int status, const char *text);
    // For `watch`: notifies the host that the verdict may have changed.
    void (*changed)(uint64_t id);
    // Since ABI 2. The name of the run, or "".
    const char *run_name;
    // Since ABI 2. The task's description or the command, for display to the user, or "".
    const char *purpose;
    // Since ABI 2, for `describe`: sets one manifest key. A Boolean is "true" or "false". Declare "exclusions" once per
    // exclusion. "options.NAME" sets the help text of one option. "options" with "" rejects undeclared options.
    void (*declare)(uint64_t id, const char *key, const char *value);
} proviso_call;

typedef struct proviso_plugin {
    // PROVISO_PLUGIN_ABI_VERSION. It stays the first member in every version.
    uint32_t abi_version;
    // Provides the manifest, either through `declare` or as JSON in the text of `finish`, and finishes with status 0.
    // The keys are those of an executable plugin, except that "prepare" and "watch" are Booleans. The manifest may
    // depend on the argument and options, which are empty when conditions are being listed.
    void (*describe)(const proviso_call *call);
    // Finishes with a verdict and its reason.
    void (*evaluate)(const proviso_call *call);
    // Tries to satisfy an unmet condition. Finishes with 0, or with another status and an error message. May be NULL.
    void (*prepare)(const proviso_call *call);
    // Calls `changed` once it has subscribed and then on each change, until cancelled. May be NULL.
    void (*watch)(const proviso_call *call);
    // Requests that a call close any prompt and finish. `id` may identify a call that has finished or has not yet
    // started, and may be passed more than once. May be NULL.
    void (*cancel)(uint64_t id);
} proviso_plugin;

const proviso_plugin *proviso_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
