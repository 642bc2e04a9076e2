/* What tells the devices of one host apart, for the cache. The probes ask the driver for it, and a
 * trace holds the same answers. */
#pragma once

#include <stdint.h>

/* Zero it first. Text is cut to fit and ends with NUL. Two devices of one model differ in their
 * links to the host, so the UUID and the PCI address count where the driver gives them. */
struct device_identity {
    char name[256], driver[256];
    uint32_t units;
    uint8_t uuid[16], pci_address[16];
};
