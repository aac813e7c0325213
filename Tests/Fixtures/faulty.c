// A native module that injects the fault that its argument names.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <proviso_plugin.h>

#ifndef VERSION
#define VERSION PROVISO_PLUGIN_ABI_VERSION
#endif

static bool has_fault(const proviso_call *call, const char *fault) { return strcmp(call->argument, fault) == 0; }

static void describe(const proviso_call *call) {
    if (has_fault(call, "crash-early")) abort();
#if PROVISO_PLUGIN_ABI_VERSION >= 2
    if (has_fault(call, "unknown-key")) call->declare(call->id, "promts", "true");
    if (has_fault(call, "bad-flag")) call->declare(call->id, "prompts", "perhaps");
    for (int count = 0; has_fault(call, "key-flood") && count < 100000; count++) call->declare(call->id, NULL, NULL);
#endif
    call->finish(call->id, 0, "{timeLimit: '3s', prepare: true, exclusions: ['faulty']}");
}

static void evaluate(const proviso_call *call) {
    static char flood[100000];
    if (has_fault(call, "crash")) abort();
    if (has_fault(call, "exit")) exit(0);
    if (has_fault(call, "no-reply")) return;
    while (has_fault(call, "hang")) pause();
    if (has_fault(call, "children") && fork() == 0) execlp("sleep", "sleep", "1234", NULL);
    if (has_fault(call, "flood")) memset(flood, 'x', sizeof flood - 1);
    call->finish(call->id, has_fault(call, "unprepared") && access("prepared", F_OK) != 0, flood);
    call->finish(call->id, PROVISO_REFUSED, "duplicate reply");
}

static void prepare(const proviso_call *call) { call->finish(call->id, fclose(fopen("prepared", "w")), NULL); }

const proviso_plugin *proviso_plugin_entry(void) {
    static const proviso_plugin plugin = {VERSION, describe, evaluate, prepare, NULL, NULL};
    return &plugin;
}
