#define _GNU_SOURCE
#include "proviso_shims.h"

#include <fcntl.h>

const int PROVISO_F_OFD_GETLK = F_OFD_GETLK;
const int PROVISO_F_OFD_SETLK = F_OFD_SETLK;
const int PROVISO_F_SETPIPE_SZ = F_SETPIPE_SZ;
