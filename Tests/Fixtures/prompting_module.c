// A native module that records its run name and purpose, and returns PROVISO_LATER the first time that it may prompt.
#include <stdio.h>
#include <sys/stat.h>

#include <proviso_plugin.h>

static void describe(const proviso_call *call) { call->finish(call->id, 0, "{prompts: true}"); }

static void evaluate(const proviso_call *call) {
    FILE *context_file = fopen("context", "w");
    fprintf(context_file, "%s|%s\n", call->run_name, call->purpose);
    fclose(context_file);
    int verdict = !call->may_prompt ? PROVISO_UNMET : mkdir("prompted", 0700) == 0 ? PROVISO_LATER : PROVISO_SATISFIED;
    call->finish(call->id, verdict, call->argument);
}

const proviso_plugin *proviso_plugin_entry(void) {
    static const proviso_plugin plugin = {PROVISO_PLUGIN_ABI_VERSION, describe, evaluate, NULL, NULL, NULL};
    return &plugin;
}
