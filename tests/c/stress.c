// Eight threads call, cancel, free and close at once, on handles that they share.

#include <pthread.h>
#include <stdatomic.h>

#include "support.h"

enum { THREADS = 8, SHARED = 8 };

static _Atomic tberth_handle host, inbox, shared[SHARED];
static atomic_int answered;
static int rounds;

// What losing a race may give.
static void tolerate(tberth_status status) {
    if (status == TBERTH_EMPTY || status == TBERTH_INVALID) return;
    if (status != TBERTH_CANCELLED && status != TBERTH_CLOSED) OK(status);
}

static void renew_host(void) {
    tberth_host fresh;
    OK(tberth_host_open(tberth_cstr(fixture_options()), &fresh, NULL));
    OK(tberth_free(atomic_exchange(&host, fresh)));
}

static void renew_inbox(void) {
    tberth_inbox fresh;
    OK(tberth_inbox_open(&fresh, NULL));
    OK(tberth_free(atomic_exchange(&inbox, fresh)));
}

static void share(_Atomic tberth_handle *place, tberth_handle handle) {
    tolerate(tberth_free(atomic_exchange(place, handle)));
}

static tberth_operation hang(void) { return tberth_host_call(host, "fix", "hang", TBERTH_NONE, TBERTH_NONE); }

static void echo(_Atomic tberth_handle *place, unsigned number) {
    char arguments[32];
    tberth_value result;
    tberth_text text;
    snprintf(arguments, sizeof arguments, "{\"text\": \"%u\"}", number);
    tberth_operation operation = tberth_host_call(host, "fix", "echo", tberth_cstr(arguments), TBERTH_NONE);
    share(place, operation);
    tberth_status status = tberth_operation_wait(operation, &result, NULL);
    tolerate(status);
    if (status != TBERTH_OK) return;
    OK(tberth_value_text(result, &text));
    CHECK(strtoul(text.data, NULL, 10) == number);
    answered++;
    share(place, result);
}

static void chat(_Atomic tberth_handle *place) {
    tberth_handle opened = 0, reply = 0;
    tolerate(tberth_host_chat(host, tberth_cstr("{\"mode\": \"auto\", \"approver\": true}"), &opened, NULL));
    share(place, opened);
    tolerate(tberth_operation_wait(tberth_chat_reply(opened, "go", TBERTH_NONE), &reply, NULL));
    tberth_json calls = tberth_cstr("[{\"name\": \"fix__pid\"}]");
    tolerate(tberth_inbox_add(inbox, tberth_reply_run_calls(reply, calls), NULL, NULL));
    share(place, reply);
}

static void read_inbox(void) {
    tberth_message message;
    tberth_status status;
    for (; (status = tberth_inbox_next(inbox, 1, &message, NULL)) == TBERTH_OK; OK(tberth_free(message.payload))) {
        if (message.kind == TBERTH_MESSAGE_FAILED) tolerate(tberth_error_kind(message.payload));
        else tolerate(tberth_inbox_cancel(inbox, message.id));
    }
    tolerate(status);
}

static void *work(void *argument) {
    unsigned seed = (unsigned)(uintptr_t)argument;
    for (int round = 0; round < rounds; round++) {
        _Atomic tberth_handle *place = &shared[rand_r(&seed) % SHARED];
        int choice = rand_r(&seed) % 100;
        if (choice < 45) echo(place, (unsigned)rand_r(&seed));
        else if (choice < 53) share(place, hang());
        else if (choice < 63) tolerate(tberth_operation_cancel(*place));
        else if (choice < 70) tolerate(tberth_free(*place));
        else if (choice < 78) tolerate(tberth_inbox_add(inbox, hang(), NULL, NULL));
        else if (choice < 88) read_inbox();
        else if (choice < 95) chat(place);
        else if (choice < 98) renew_inbox();
        else if (choice < 99) renew_host();
        else tolerate(tberth_host_close(host)), renew_host();
    }
    return NULL;
}

int main(int count, char **arguments) {
    pthread_t threads[THREADS];
    CHECK(count == 2);
    rounds = atoi(arguments[1]);
    renew_host();
    renew_inbox();
    for (uintptr_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, work, (void *)i));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
    echo(&shared[0], 0);
    for (int i = 0; i < SHARED; i++) share(&shared[i], 0);
    OK(tberth_free(inbox));
    OK(tberth_free(host));
    printf("%d calls were answered\n", answered);
    CHECK(answered > 0);
}
