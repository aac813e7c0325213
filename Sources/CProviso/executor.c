#include "proviso_shims.h"

#include <stddef.h>

#define SWIFT_CALL __attribute__((swiftcall))

extern SWIFT_CALL void (*swift_task_enqueueGlobal_hook)(void *job, void *original);
extern SWIFT_CALL void swift_job_run(void *job, void *executor_identity, void *executor_implementation);

static void (*enqueue_job)(void *job);

static SWIFT_CALL void hook(void *job, void *original) {
    (void)original;
    enqueue_job(job);
}

void proviso_install_executor_hook(void (*enqueue)(void *job)) {
    enqueue_job = enqueue;
    swift_task_enqueueGlobal_hook = hook;
}

void proviso_run_job(void *job) { swift_job_run(job, NULL, NULL); }
