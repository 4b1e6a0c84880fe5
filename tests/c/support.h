// What the C and C++ test programs share.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <toolberth.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

#define GIVES(wanted, call) gives(wanted, call, __FILE__, __LINE__)
#define OK(call) GIVES(TBERTH_OK, call)

static inline void gives(tberth_status wanted, tberth_status got, const char *file, int line) {
    if (got == wanted) return;
    fprintf(stderr, "%s:%d: %s, not %s\n", file, line, tberth_status_name(got), tberth_status_name(wanted));
    abort();
}

// Only in debug builds, and in no header.
#ifdef __cplusplus
extern "C"
#endif
tberth_operation tberth_force_panic(tberth_host host, bool in_operation);

// A host's options, with the fixture server as `fix`.
static inline const char *fixture_options(void) {
    const char *options = getenv("FIXTURE_OPTIONS");
    CHECK(options);
    return options;
}

// A line of a driver's report. Hexadecimal keeps line breaks out of it.
static inline void report_bytes(const char *key, const char *data, size_t length) {
    printf("%s ", key);
    for (size_t i = 0; i < length; i++) printf("%02x", (unsigned char)data[i]);
    putchar('\n');
}

typedef struct {
    const char *name;
    void (*run)(void);
} test_case;

#define CASE(function) {#function, function}

// Runs the case that the command line names, or lists them all.
static inline int run_case(const test_case *cases, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (!name) puts(cases[i].name);
        else if (strcmp(name, cases[i].name) == 0) return cases[i].run(), 0;
    }
    return name != NULL;
}

#endif
