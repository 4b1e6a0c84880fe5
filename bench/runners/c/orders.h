// The driver's orders, as `bench/README.md` describes them. For C and C++.

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    long count;
    const char *verb, *fields[3];
} order;

// False when stdin closes. The order's text lasts until the next one.
static inline bool next_order(order *out) {
    static char *line;
    static size_t capacity;
    if (getline(&line, &capacity, stdin) <= 0) return false;
    out->count = atol(strtok(line, "\t\n"));
    out->verb = strtok(NULL, "\t\n");
    for (int place = 0; place < 3; place++) out->fields[place] = strtok(NULL, "\t\n");
    return true;
}

static inline bool is(const char *word, const char *expected) { return strcmp(word, expected) == 0; }

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Repeats an expression that gives a size, and reports.
#define TIMED(order, ...)                                                                 \
    do {                                                                                  \
        size_t size = 0;                                                                  \
        double started = seconds_now();                                                   \
        for (long done = 0; done < (order).count; done++) size += (__VA_ARGS__);          \
        printf("%.12f %zu\n", (seconds_now() - started) / (double)(order).count, size);   \
        fflush(stdout);                                                                   \
    } while (0)

#define CHAT_OPTIONS "{\"format\":\"openai\",\"mode\":\"auto\",\"approver\":true}"
#define REPLY_OPTIONS "{\"strict\":true}"
