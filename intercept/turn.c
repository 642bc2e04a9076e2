#include "turn.h"

#include "patience.h"

enum { MAX_DEVICES = 32, PATIENCE_NS = 20000000 };

struct turn {
    _Atomic(cl_device_id) device;
    pthread_mutex_t lock;
    _Atomic bool
        is_overdue; /* a thread has given up on the present holder, so others need not wait */
};

static struct turn turns[MAX_DEVICES] = {[0 ... MAX_DEVICES - 1].lock = PTHREAD_MUTEX_INITIALIZER};

struct turn *turn_of_device(struct route *route, cl_device_id device) {
    cl_uint vendor = 0;
    OWN_CALL(route, clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    for (size_t i = 0; vendor == API_VENDOR_NVIDIA && i < MAX_DEVICES; i++) {
        cl_device_id present = NULL;
        if (atomic_compare_exchange_strong(&turns[i].device, &present, device) || present == device)
            return &turns[i];
    }
    return NULL;
}

bool turn_take(struct turn *turn) {
    bool is_taken = patience_lock_within(&turn->lock, turn->is_overdue ? 0 : PATIENCE_NS);
    turn->is_overdue = !is_taken;
    return is_taken;
}

void turn_end(struct turn *turn) {
    pthread_mutex_unlock(&turn->lock);
}

void turn_forget_parent(void) {
    for (size_t i = 0; i < MAX_DEVICES; i++)
        pthread_mutex_init(&turns[i].lock, NULL);
}
