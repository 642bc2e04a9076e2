/* Runs the workload through the loader that the program is linked to. */
#include "workload.h"

#include <stddef.h>

int main(void) {
    workload_run(NULL);
    return 0;
}
