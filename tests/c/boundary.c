// What only C can get wrong: handles, pointers, threads and forks.

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static tberth_error error;

static tberth_host open_host(void) {
    tberth_host host;
    OK(tberth_host_open(tberth_cstr(fixture_options()), &host, NULL));
    return host;
}

static tberth_operation call(tberth_host host, const char *tool, const char *arguments) {
    return tberth_host_call(host, "fix", tool, tberth_cstr(arguments), TBERTH_NONE);
}

static tberth_operation echo(tberth_host host) { return call(host, "echo", "{\"text\": \"hi\"}"); }
static tberth_status finish(tberth_operation operation) { return tberth_operation_wait(operation, NULL, &error); }

// A call that has reached its tool, and will not end by itself.
static tberth_operation hang(tberth_host host) {
    tberth_operation operation = call(host, "hang", NULL);
    tberth_message message;
    OK(tberth_operation_next(operation, TBERTH_FOREVER, &message, NULL));
    CHECK(message.kind == TBERTH_MESSAGE_PROGRESS);
    OK(tberth_free(message.payload));
    return operation;
}

static bool text_is(tberth_value value, const char *wanted) {
    tberth_text text;
    OK(tberth_value_text(value, &text));
    return text.length == strlen(wanted) && strcmp(text.data, wanted) == 0;
}

#define FAILS(wanted, call, words) \
    do { \
        GIVES(wanted, call); \
        CHECK(tberth_error_kind(error) == (wanted)); \
        fprintf(stderr, "%s\n", tberth_error_message(error)); \
        CHECK(strstr(tberth_error_message(error), words)); \
        OK(tberth_free(error)); \
    } while (0)
#define REFUSED(call, words) FAILS(TBERTH_INVALID, call, words)

static void null_is_refused(void) {
    tberth_host host = open_host();
    tberth_value value;
    tberth_operation operation = echo(host);
    REFUSED(tberth_host_open(TBERTH_NONE, NULL, &error), "`out` is NULL");
    REFUSED(tberth_host_open((tberth_json){NULL, 2}, &value, &error), "`options` is NULL");
    REFUSED(finish(call(host, NULL, NULL)), "`tool` is NULL");
    REFUSED(finish(tberth_host_list_tools(host, NULL, false)), "`server` is NULL");
    REFUSED(finish(tberth_host_save_server(host, TBERTH_NONE)), "`row`");
    REFUSED(tberth_host_status(host, NULL, &error), "`out` is NULL");
    REFUSED(tberth_operation_next(operation, 0, NULL, &error), "`out` is NULL");
    GIVES(TBERTH_INVALID, tberth_host_logs(host, NULL, &value, NULL));
    OK(tberth_operation_wait(operation, &value, NULL));
    GIVES(TBERTH_INVALID, tberth_value_text(value, NULL));
    GIVES(TBERTH_INVALID, tberth_value_get(value, NULL, &operation));
    OK(tberth_free(0));
    OK(tberth_free(value));
    OK(tberth_free(host));
}

static void bad_text_is_refused(void) {
    tberth_host host = open_host();
    tberth_value untouched = 7;
    REFUSED(finish(call(host, "ec\xffho", NULL)), "`tool` is not UTF-8 at byte 2");
    REFUSED(finish(call(host, "echo", "{\"text\": \"\xc3\"}")), "`arguments` is not UTF-8");
    REFUSED(finish(call(host, "echo", "{\"text\"")), "not valid JSON");
    REFUSED(tberth_host_preview_name(host, "\xed\xa0\x80", &untouched, &error), "`title` is not UTF-8");
    REFUSED(tberth_host_open(tberth_cstr("{\"call_timeuot\": 1}"), &untouched, &error), "call_timeuot");
    REFUSED(tberth_host_open((tberth_json){"{}", (size_t)-1}, &untouched, &error), "negative length");
    tberth_json spilling = tberth_cstr("{}, \"server\": \"x\"");
    REFUSED(finish(tberth_host_complete(host, "fix", spilling)), "`request`: not valid JSON");
    CHECK(untouched == 7);
    // The length counts, and not a NUL.
    OK(finish(tberth_host_call(host, "fix", "echo", (tberth_json){"{\"text\":\"a\"}\xff", 12}, TBERTH_NONE)));
    OK(tberth_free(host));
}

static void a_freed_handle_is_refused_even_when_its_slot_is_reused(void) {
    tberth_host freed = open_host();
    OK(tberth_free(freed));
    tberth_host host = open_host();
    CHECK(host != freed && (uint32_t)host == (uint32_t)freed);
    tberth_handle wrong[] = {freed, 1, host + 1000, UINT64_MAX};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        tberth_text text;
        REFUSED(finish(echo(wrong[i])), "was freed");
        REFUSED(finish(wrong[i]), "was freed");
        GIVES(TBERTH_INVALID, tberth_value_json(wrong[i], &text));
        GIVES(TBERTH_INVALID, tberth_host_close(wrong[i]));
        GIVES(TBERTH_INVALID, tberth_free(wrong[i]));
        CHECK(tberth_error_message(wrong[i]) && !tberth_error_hint(wrong[i]));
    }
    tberth_operation operation = echo(host);
    OK(finish(operation));
    GIVES(TBERTH_INVALID, tberth_free(operation));
    OK(tberth_free(host));
}

static void a_handle_of_the_wrong_kind_is_refused_and_left_alone(void) {
    tberth_host host = open_host();
    tberth_handle chat, inbox, value;
    tberth_text text;
    OK(tberth_host_chat(host, TBERTH_NONE, &chat, NULL));
    OK(tberth_inbox_open(&inbox, NULL));
    REFUSED(finish(echo(chat)), "is a chat, not a host");
    REFUSED(finish(host), "is a host, not an operation");
    REFUSED(tberth_reply_tools(chat, &value, &error), "is a chat, not a reply");
    REFUSED(tberth_inbox_add(inbox, host, NULL, &error), "is a host, not an operation");
    REFUSED(tberth_inbox_add(host, echo(host), NULL, &error), "is a host, not an inbox");
    GIVES(TBERTH_INVALID, tberth_value_text(inbox, &text));
    OK(finish(echo(host)));
    OK(tberth_free(chat));
    OK(tberth_free(inbox));
    OK(tberth_free(host));
}

static void an_error_has_its_parts(void) {
    tberth_host host;
    OK(tberth_host_open(tberth_cstr("{\"servers\": {\"fix\": {\"command\": \"no-such-program\"}}}"), &host, NULL));
    GIVES(TBERTH_CONNECT, finish(echo(host)));
    OK(tberth_free(host));
    CHECK(strcmp(tberth_error_server(error), "fix") == 0 && !tberth_error_may_have_run(error));
    CHECK(strstr(tberth_error_cause(error), "no-such-program"));
    CHECK(strstr(tberth_error_message(error), tberth_error_cause(error)));
    CHECK(strstr(tberth_error_message(error), tberth_error_hint(error)));
    CHECK(tberth_error_code(error) == 0 && tberth_error_data(error).length == 0);
    OK(tberth_free(error));
}

static void a_value_gives_its_parts(void) {
    tberth_host host = open_host();
    tberth_value result, content, block, text, none;
    tberth_text bytes;
    size_t count;
    bool flag;
    OK(tberth_operation_wait(call(host, "echo", "{\"text\": \"a\\u0000b\"}"), &result, NULL));
    OK(tberth_value_text(result, &bytes));
    CHECK(bytes.length == 3 && memcmp(bytes.data, "a\0b", 4) == 0);
    GIVES(TBERTH_EMPTY, tberth_value_get(result, "nothing", &none));
    GIVES(TBERTH_INVALID, tberth_value_count(result, &count));
    OK(tberth_value_get(result, "content", &content));
    OK(tberth_free(result));
    OK(tberth_value_count(content, &count));
    CHECK(count == 1);
    GIVES(TBERTH_EMPTY, tberth_value_at(content, 1, &none));
    GIVES(TBERTH_EMPTY, tberth_value_text(content, &bytes));
    GIVES(TBERTH_INVALID, tberth_value_is_error(content, &flag));
    OK(tberth_value_at(content, 0, &block));
    OK(tberth_value_get(block, "type", &text));
    CHECK(text_is(text, "text"));
    tberth_handle held[] = {host, content, block, text};
    for (size_t i = 0; i < COUNT(held); i++) OK(tberth_free(held[i]));
}

static void a_panic_is_an_error(void) {
    tberth_host host = open_host();
    FAILS(TBERTH_INTERNAL, finish(tberth_force_panic(host, false)), "panicked");
    FAILS(TBERTH_INTERNAL, finish(tberth_force_panic(host, true)), "panicked");
    OK(finish(echo(host)));
    OK(tberth_free(host));
}

static void a_plain_wait_dismisses_prompts(void) {
    tberth_host host = open_host();
    tberth_handle chat, reply, messages;
    tberth_json json;
    OK(tberth_host_chat(host, tberth_cstr("{\"mode\": \"auto\", \"approver\": true}"), &chat, NULL));
    OK(tberth_operation_wait(tberth_chat_reply(chat, "go", TBERTH_NONE), &reply, NULL));
    tberth_json calls = tberth_cstr("[{\"name\": \"fix__pid\"}]");
    OK(tberth_operation_wait(tberth_reply_run_calls(reply, calls), &messages, NULL));
    OK(tberth_value_json(messages, &json));
    char *copy = strndup(json.data, json.length);
    CHECK(strstr(copy, "did not allow"));
    free(copy);
    tberth_handle held[] = {host, chat, reply, messages};
    for (size_t i = 0; i < COUNT(held); i++) OK(tberth_free(held[i]));
}

static void handles_can_be_freed_in_any_order(void) {
    enum { HOST, CHAT, REPLY, RESULT, KINDS };
    for (int order = 0; order < 24; order++) {
        tberth_handle held[KINDS] = {open_host()};
        OK(tberth_host_chat(held[HOST], tberth_cstr("{\"mode\": \"auto\"}"), &held[CHAT], NULL));
        OK(tberth_operation_wait(tberth_chat_reply(held[CHAT], "go", TBERTH_NONE), &held[REPLY], NULL));
        OK(tberth_operation_wait(echo(held[HOST]), &held[RESULT], NULL));
        int left[] = {HOST, CHAT, REPLY, RESULT};
        for (int count = KINDS, digits = order; count > 0; digits /= count--) {
            int kind = left[digits % count];
            left[digits % count] = left[count - 1];
            OK(tberth_free(held[kind]));
            held[kind] = 0;
            bool done;
            if (held[RESULT]) CHECK(text_is(held[RESULT], "hi"));
            if (held[REPLY]) OK(tberth_reply_done(held[REPLY], &done, NULL));
            tberth_status usable = held[HOST] ? TBERTH_OK : TBERTH_CLOSED;
            if (held[CHAT]) GIVES(usable, tberth_operation_wait(tberth_chat_tools(held[CHAT]), NULL, NULL));
        }
    }
}

typedef struct {
    tberth_handle handle;
    bool is_inbox;
    tberth_status status;
    pthread_t thread;
} waiter;

static void *wait_on(void *argument) {
    waiter *self = argument;
    tberth_message message;
    self->status = self->is_inbox ? tberth_inbox_next(self->handle, TBERTH_FOREVER, &message, NULL)
                                  : tberth_operation_wait(self->handle, NULL, NULL);
    return NULL;
}

// Nothing shows that a thread has begun to wait, so it gets the time of a few calls, and either order must work.
static void freeing_ends_the_waits_of_other_threads(void) {
    tberth_host host = open_host();
    tberth_inbox inbox;
    OK(tberth_inbox_open(&inbox, NULL));
    waiter waiters[] = {{.handle = hang(host)}, {.handle = hang(host)}, {.handle = inbox, .is_inbox = true},
                        {.handle = inbox, .is_inbox = true}, {.handle = inbox, .is_inbox = true}};
    for (size_t i = 0; i < COUNT(waiters); i++) CHECK(!pthread_create(&waiters[i].thread, NULL, wait_on, &waiters[i]));
    for (int i = 0; i < 50; i++) OK(finish(echo(host)));
    OK(tberth_free(waiters[0].handle));
    OK(tberth_free(inbox));
    OK(tberth_free(host));
    for (size_t i = 0; i < COUNT(waiters); i++) CHECK(!pthread_join(waiters[i].thread, NULL));
    CHECK(waiters[0].status == TBERTH_CANCELLED || waiters[0].status == TBERTH_INVALID);
    GIVES(TBERTH_CLOSED, waiters[1].status);
    for (size_t i = 2; i < COUNT(waiters); i++) GIVES(TBERTH_INVALID, waiters[i].status);
}

static void the_inbox_serves_a_poll_loop(void) {
    enum { CALLS = 200 };
    tberth_host host = open_host();
    tberth_inbox inbox;
    tberth_message message;
    struct pollfd source = {.events = POLLIN};
    uint64_t ids[CALLS], hanging;
    char text[32];
    OK(tberth_inbox_open(&inbox, NULL));
    OK(tberth_inbox_descriptor(inbox, &source.fd));
    CHECK(poll(&source, 1, 0) == 0);
    GIVES(TBERTH_EMPTY, tberth_inbox_next(inbox, 1, &message, NULL));
    OK(tberth_inbox_add(inbox, call(host, "hang", NULL), &hanging, NULL));
    for (int i = 0; i < CALLS; i++) {
        snprintf(text, sizeof text, "{\"text\": \"%d\"}", i);
        OK(tberth_inbox_add(inbox, call(host, "echo", text), &ids[i], NULL));
    }
    for (int running = CALLS + 1; running > 0;) {
        CHECK(poll(&source, 1, -1) == 1);
        for (; tberth_inbox_next(inbox, 0, &message, NULL) == TBERTH_OK; OK(tberth_free(message.payload))) {
            if (message.kind == TBERTH_MESSAGE_PROGRESS) {
                OK(tberth_inbox_cancel(inbox, message.id));
                continue;
            }
            running--;
            if (message.id == hanging) {
                CHECK(message.kind == TBERTH_MESSAGE_FAILED && tberth_error_kind(message.payload) == TBERTH_CANCELLED);
                continue;
            }
            int i = 0;
            while (ids[i] != message.id) CHECK(++i < CALLS);
            ids[i] = 0;
            snprintf(text, sizeof text, "%d", i);
            CHECK(message.kind == TBERTH_MESSAGE_DONE && text_is(message.payload, text));
        }
    }
    OK(tberth_free(host));
    GIVES(TBERTH_EMPTY, tberth_inbox_next(inbox, 0, &message, NULL));
    CHECK(poll(&source, 1, 0) == 0);
    OK(tberth_free(inbox));
}

static int count_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 4096; descriptor++) count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

// Zero where there is no /proc.
static int count_threads(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/task");
    if (!folder) return 0;
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static void a_thousand_hosts_leave_threads_and_descriptors_level(void) {
    int threads = count_threads(), descriptors = 0;
    for (int i = 0; i < 1000; i++) {
        tberth_host host = open_host();
        if (i % 20 == 0) OK(finish(echo(host)));
        OK(tberth_free(host));
        // The first server leaves the pipe that ties every server's life to this process.
        if (i == 0) descriptors = count_descriptors();
    }
    CHECK(count_descriptors() == descriptors);
    CHECK(waitpid(-1, NULL, WNOHANG) < 0);
    // A thread that has been joined can stay listed for a moment.
    for (int tries = 0; count_threads() != threads; usleep(1000)) CHECK(++tries < 10000);
}

static void succeeds(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void an_inherited_host_is_an_error_and_a_new_one_works(void) {
    tberth_host host = open_host();
    tberth_handle chat, inbox, before, after;
    tberth_message message;
    tberth_text pid;
    tberth_operation pending = hang(host);
    OK(tberth_host_chat(host, TBERTH_NONE, &chat, NULL));
    OK(tberth_inbox_open(&inbox, NULL));
    OK(tberth_operation_wait(call(host, "pid", NULL), &before, NULL));
    pid_t child = fork();
    if (child == 0) {
        FAILS(TBERTH_CLOSED, finish(echo(host)), "fork");
        FAILS(TBERTH_CLOSED, finish(pending), "fork");
        FAILS(TBERTH_CLOSED, finish(tberth_chat_reply(chat, "go", TBERTH_NONE)), "fork");
        FAILS(TBERTH_CLOSED, tberth_chat_records(chat, &after, &error), "fork");
        FAILS(TBERTH_CLOSED, tberth_inbox_next(inbox, TBERTH_FOREVER, &message, &error), "fork");
        OK(tberth_value_text(before, &pid));
        tberth_host own = open_host();
        OK(finish(echo(own)));
        tberth_handle held[] = {own, host, chat, inbox, before};
        for (size_t i = 0; i < COUNT(held); i++) OK(tberth_free(held[i]));
        exit(0);
    }
    succeeds(child);
    GIVES(TBERTH_EMPTY, tberth_operation_next(pending, 0, &message, NULL));
    OK(tberth_operation_wait(call(host, "pid", NULL), &after, NULL));
    OK(tberth_value_text(before, &pid));
    CHECK(text_is(after, pid.data));
    tberth_handle held[] = {pending, host, chat, inbox, before, after};
    for (size_t i = 0; i < COUNT(held); i++) OK(tberth_free(held[i]));
}

static atomic_bool stop;

static void *use_handles(void *host) {
    while (!stop) tberth_error_kind(*(tberth_host *)host);
    return NULL;
}

static void forking_beside_a_busy_thread_does_not_hang(void) {
    tberth_host host = open_host();
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, use_handles, &host));
    for (int i = 0; i < 100; i++) {
        pid_t child = fork();
        if (child == 0) alarm(60), _exit(finish(echo(host)) != TBERTH_CLOSED);
        succeeds(child);
    }
    stop = true;
    CHECK(!pthread_join(thread, NULL));
    OK(tberth_free(host));
}

int main(int count, char **arguments) {
    const test_case cases[] = {
        CASE(null_is_refused),
        CASE(bad_text_is_refused),
        CASE(a_freed_handle_is_refused_even_when_its_slot_is_reused),
        CASE(a_handle_of_the_wrong_kind_is_refused_and_left_alone),
        CASE(an_error_has_its_parts),
        CASE(a_value_gives_its_parts),
        CASE(a_panic_is_an_error),
        CASE(a_plain_wait_dismisses_prompts),
        CASE(handles_can_be_freed_in_any_order),
        CASE(freeing_ends_the_waits_of_other_threads),
        CASE(the_inbox_serves_a_poll_loop),
        CASE(a_thousand_hosts_leave_threads_and_descriptors_level),
        CASE(an_inherited_host_is_an_error_and_a_new_one_works),
        CASE(forking_beside_a_busy_thread_does_not_hang),
    };
    return run_case(cases, COUNT(cases), count > 1 ? arguments[1] : NULL);
}
