/* Tries out this machine's OpenCL, as a program would find it. */
#pragma once

#include <stdbool.h>

enum { SURVEY_MAX_DEVICES = 64, SURVEY_MAX_PLATFORMS = 16, SURVEY_TEXT_BYTES = 256 };

enum survey_times { TIMES_UNTRIED, TIMES_REAL, TIMES_FAKE, TIMES_NO_PROFILING, TIMES_NO_QUEUE };

struct survey_device {
    int platform;
    char name[SURVEY_TEXT_BYTES], driver[SURVEY_TEXT_BYTES];
    const char *type;
    enum survey_times times;
};

struct survey {
    char loader[4096]; /* its path, or why there is none */
    bool has_loader, has_layers;
    int platform_count, device_count;
    struct {
        char name[SURVEY_TEXT_BYTES], version[SURVEY_TEXT_BYTES];
    } platforms[SURVEY_MAX_PLATFORMS];
    struct survey_device devices[SURVEY_MAX_DEVICES];
    int fatal_signal; /* SIGALRM if a driver hung; the rest then holds what was found before */
};

/* Works in a child process, since drivers crash and hang. `library` is the intercept library. */
void survey_take(const char *library, struct survey *survey);
