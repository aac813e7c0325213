// mallinfo2 and malloc_trim, with which the benchmarks measure and empty the heap.
#include <malloc.h>
