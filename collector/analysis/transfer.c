#include "analysis/transfer.h"

const char *direction_title(enum direction direction) {
    static const char *const titles[DIRECTION_COUNT] = {NULL, "host to device", "device to host",
                                                        "device to device", "host to host"};
    return titles[direction];
}
