/* Steps for the tests of in-kernel timing. */
#include "step.h"

#include <sys/stat.h>
#include <unistd.h>

enum { LAUNCHES_TO_PROVE_SHORT = 64, STAGES = 2 };

static nlink_t thread_count(void) {
    struct stat threads;
    witness_require(stat("/proc/self/task", &threads) == 0, "counting the threads");
    return threads.st_nlink;
}

static void launch_and_finish(struct rig *rig, int count) {
    for (int i = 0; i < count; i++)
        CALL(clEnqueueNDRangeKernel, rig->queue, rig->kernel, 1, NULL, &rig->global_size, NULL, 0,
             NULL, NULL);
    CALL(clFinish, rig->queue);
}

/* Makes 66 launches, after which clprof has done all that it will do for the kernel on this queue.
 * It builds a copy and then a log, each on a thread that ends. */
STEP(warm_up) {
    launch_and_finish(rig, LAUNCHES_TO_PROVE_SHORT);
    nlink_t before = thread_count();
    for (int stage = 0; stage < STAGES; stage++) {
        launch_and_finish(rig, 1);
        while (thread_count() > before)
            usleep(200);
    }
}

/* clprof's helper ends when it has had nothing to do for a while. */
STEP(await_alone) {
    enum { OWN_LINKS = 2 };
    while (thread_count() > OWN_LINKS + 1)
        usleep(10000);
}

STEP(use_buffer) {
    CALL(clSetKernelArg, rig->kernel, 0, sizeof(cl_mem), &rig->buffer);
}

STEP(enable_profiling) {
    CALL(clSetCommandQueueProperty, rig->queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, NULL);
}
