/* Spends the host's time in known functions, and says how much.
 *
 *     host_work mixed | restless | overlap | family | calls | launch
 *     host_work forbid COMMAND...     runs the command where perf_event_open is denied
 */
#include <CL/cl.h>
#include <clprof.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline)) static

enum { ROUNDS = 10, MS = 1000000 };

static cl_command_queue queue;
static cl_kernel kernel;
static _Atomic long heavy_ns, light_ns, doze_ns;

static long now_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* A macro, so that the time is its user's own. */
#define SPIN(length_ns, total_ns)                                                                  \
    do {                                                                                           \
        long start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID), spent_ns = 0;                             \
        for (; spent_ns < (length_ns); spent_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns)      \
            for (volatile int i = 0; i < 50000; i++)                                               \
                continue;                                                                          \
        (total_ns) += spent_ns;                                                                    \
    } while (0)

SEPARATE void heavy(long length_ns) {
    volatile char secret[256];
    for (size_t i = 0; i < sizeof secret; i++)
        secret[i] = "SECRETsecret"[i % 12];
    SPIN(length_ns, heavy_ns);
}

SEPARATE void light(long length_ns) {
    SPIN(length_ns, light_ns);
}

SEPARATE void doze(long length_ns) {
    long start_ns = now_ns(CLOCK_MONOTONIC);
    nanosleep(&(struct timespec){0, length_ns}, NULL);
    doze_ns += now_ns(CLOCK_MONOTONIC) - start_ns;
}

static void open_device(void) {
    cl_platform_id platform;
    cl_device_id device;
    const char *source = "kernel void nothing() {}";
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    kernel = clCreateKernel(program, "nothing", NULL);
    doze(50L * MS); /* for the sampler to learn of this thread */
}

/* The fake driver's kernels take a nanosecond for each work-item. */
static void launch(size_t length_ns) {
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &length_ns, NULL, 0, NULL, NULL);
    clFlush(queue);
}

SEPARATE void mixed(void) {
    for (int i = 0; i < ROUNDS; i++) {
        launch(1);
        clFinish(queue);
        heavy(30L * MS);
        light(10L * MS);
        doze(20L * MS);
    }
}

/* Blocks thousands of times a second, as a program that waits for each small kernel does. */
static void restless(void) {
    prctl(PR_SET_TIMERSLACK, 1);
    for (int i = 0; heavy_ns + light_ns < 800L * MS; i++) {
        (i % 4 ? heavy : light)(1);
        doze(30000);
    }
}

/* Only the lighter work holds the device up. */
static void overlap(void) {
    for (int i = 0; i < ROUNDS / 2; i++) {
        clprof_range_push("prepare");
        light(30L * MS);
        clprof_range_pop();
        launch(45L * MS);
        heavy(35L * MS);
        clFinish(queue);
    }
}

static void count_queue(void) {
    clRetainCommandQueue(queue);
    clReleaseCommandQueue(queue);
}

static void set_argument(void) {
    clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){1});
}

static void launch_and_finish(void) {
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    clFinish(queue);
}

/* clprof has a path of its own for each of these calls, except clFinish. They take turns, so that a
 * stretch of lost samples hides none of them. */
static void calls(void) {
    void (*const kinds[])(void) = {count_queue, set_argument, launch_and_finish};
    for (int turn = 0; turn < 3 * ROUNDS; turn++)
        for (long end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + 10L * MS;
             now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
            for (int i = 0; i < 100; i++)
                kinds[turn % 3]();
}

static void *work(void *uses_opencl) {
    if (!uses_opencl) {
        light(100L * MS);
        return NULL;
    }
    clFinish(queue);
    doze(50L * MS);
    heavy(100L * MS);
    return NULL;
}

static void family(void) {
    pthread_t threads[3];
    bool is_child = fork() == 0;
    open_device();
    for (int i = 0; i < (is_child ? 1 : 3); i++)
        pthread_create(&threads[i], NULL, work, i < 2 ? threads : NULL);
    for (int i = 0; i < (is_child ? 1 : 3); i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
}

static int forbid_perf(char **command) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execv(command[0], command);
    perror("forbid");
    return 1;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "forbid") == 0)
        return forbid_perf(argv + 2);
    if (strcmp(mode, "family") == 0) {
        family();
        return 0;
    }
    open_device();
    if (strcmp(mode, "mixed") == 0)
        mixed();
    else if (strcmp(mode, "restless") == 0)
        restless();
    else if (strcmp(mode, "overlap") == 0)
        overlap();
    else if (strcmp(mode, "calls") == 0)
        calls();
    launch(1);
    clFinish(queue);
    printf("saw heavy %ld\nsaw light %ld\nsaw doze %ld\n", heavy_ns, light_ns, doze_ns);
    return 0;
}
