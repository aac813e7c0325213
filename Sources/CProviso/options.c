#include "proviso_shims.h"

#include <stddef.h>

int proviso_next_option(int argc, char *const *argv, const struct option *options, proviso_getopt_state *scan) {
    optind = scan->next;
    scan->argument_index = optind == 0 ? 1 : optind;
    // "-" returns operands in order, as code 1, and ":" suppresses getopt's error messages.
    int code = getopt_long(argc, argv, "-:h", options, NULL);
    scan->next = optind;
    scan->value = optarg;
    return code;
}
