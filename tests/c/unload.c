// Loads and unloads the library that the command line names. This program is not linked to it.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define LOADED(function) ((__typeof__(&function))dlsym(library, #function))

int main(int count, char **arguments) {
    CHECK(count == 2);
    const char *options = fixture_options();
    tberth_json none = {NULL, 0}, steps = {"{\"steps\":999999,\"ms\":1}", 23};
    for (int round = 0; round < 6; round++) {
        void *library = dlopen(arguments[1], RTLD_NOW);
        tberth_host host;
        CHECK(library);
        CHECK(!LOADED(tberth_host_open)((tberth_json){options, strlen(options)}, &host, NULL));
        CHECK(!LOADED(tberth_operation_wait)(LOADED(tberth_host_call)(host, "fix", "pid", none, none), NULL, NULL));
        // Later rounds leave their host open and busy.
        if (round < 3) CHECK(!LOADED(tberth_free)(host));
        else CHECK(LOADED(tberth_host_call)(host, "fix", "progress", steps, none));
        CHECK(dlclose(library) == 0);

        // This runs the fork handlers that the library set.
        int status;
        pid_t child = fork();
        if (child == 0) _exit(0);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}
