/* Times short, frequent launches on NVIDIA's GPUs from inside the kernel.
 *
 * An event costs a launch there about 8 us, and adds about 5 us to the time that it reports. So
 * once a kernel has proved short and frequent, a copy is built that stores the device's timer as it
 * starts and ends. The copy gets the kernel's arguments and is launched in its place. The program's
 * own objects are left alone, and wherever there is doubt, a launch keeps its event. */
#pragma once

#include "intercept/timing/queue.h"

/* Whether this recording may stamp launches on the device. If so, the programs and kernels that are
 * made from now on are followed. */
bool stamp_suits(struct route *route, cl_device_id device);

/* Sets up a queue that the program has just made. */
void stamp_add_queue(struct queue *queue);

/* A launch as the program asks for it. */
struct launch_request {
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *global, *local;
};

/* Start with it all 0. */
struct stamp {
    cl_kernel kernel;     /* to launch without an event of ours; NULL if the launch needs one */
    struct copy *counted; /* in that case, the copy that wants to know its duration, if any */

    struct copy *copy;
    struct stand_in *stand_in;
    struct stamp_log *log;
};

/* Call for a launch that is to be timed, on a queue that `may_stamp`. If it sets `kernel`, one of
 * the next two must follow. `self.charged_ticks` is then the moment at which it ended. */
void stamp_begin(struct stamp *stamp, struct queue *queue, const struct launch_request *request);

/* The driver has accepted the launch, and its call is recorded. */
void stamp_end(const struct stamp *stamp, uint64_t key, uint64_t enqueued_ticks);

/* The driver has refused it. The copy is not used again, and the program's own launch is to be
 * made. */
void stamp_cancel(struct stamp *stamp);

/* The program can reach a kernel in a way that clprof does not follow. Nothing more is stamped. */
void stamp_lose_track(void);

void stamp_forget_parent(void);
