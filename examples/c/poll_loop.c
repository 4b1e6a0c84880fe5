// Serves two calls, a model's call and its approval from one `poll` loop. The model's turn is scripted.
// Run it inside a git repository, with `mcp-server-git` on the PATH.
//
//     cc poll_loop.c $(pkg-config --cflags --libs toolberth) -o poll_loop

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <toolberth.h>

static const char OPTIONS[] = "{\"servers\": {\"git\": {\"command\": \"mcp-server-git\"}}}";
static const char CHAT[] = "{\"format\": \"openai\", \"servers\": [\"git\"], \"approver\": true}";
static const char MODEL_CALLS[] =
    "[{\"id\": \"1\", \"name\": \"git__git_log\", \"arguments\": {\"repo_path\": \".\"}}]";

static tberth_error error;
static tberth_host host;
static tberth_inbox inbox;
static tberth_reply reply;
static uint64_t beginning; // The operation that gives `reply`.
static uint64_t prompt;    // The one that waits for the person, or zero.
static int running, failed;

static void check(tberth_status status) {
    if (status == TBERTH_OK) return;
    fprintf(stderr, "%s\n", error ? tberth_error_message(error) : tberth_status_name(status));
    exit(1);
}

static uint64_t start(tberth_operation operation) {
    uint64_t id;
    check(tberth_inbox_add(inbox, operation, &id, &error));
    running++;
    return id;
}

// As JSON, in which a server's control characters are escaped.
static void show(const char *label, tberth_value value) {
    tberth_json json;
    check(tberth_value_json(value, &json));
    printf("%s: %.*s\n", label, (int)json.length, json.data);
}

static void on_message(tberth_message message) {
    switch (message.kind) {
    case TBERTH_MESSAGE_DONE:
        running--;
        if (message.id == beginning) {
            reply = message.payload;
            start(tberth_reply_run_calls(reply, tberth_cstr(MODEL_CALLS)));
            return;
        }
        show("Done", message.payload);
        break;
    case TBERTH_MESSAGE_FAILED:
        running--;
        failed = 1;
        fprintf(stderr, "%s\n", tberth_error_message(message.payload));
        break;
    case TBERTH_MESSAGE_PROMPT:
        prompt = message.prompt;
        show("The model asks", message.payload);
        puts("Allow it? [y/N]");
        break;
    case TBERTH_MESSAGE_WITHDRAWN:
        if (message.prompt == prompt) prompt = 0;
        break;
    default:
        break;
    }
    tberth_free(message.payload);
}

static void on_keyboard(void) {
    char line[64];
    bool yes = read(STDIN_FILENO, line, sizeof line) > 0 && line[0] == 'y';
    // It may have been withdrawn a moment ago, which is no reason to stop.
    tberth_host_answer(host, prompt, tberth_cstr(yes ? "\"once\"" : "\"deny\""), NULL);
    prompt = 0;
}

int main(void) {
    tberth_chat chat;
    tberth_descriptor descriptor;
    check(tberth_host_open(tberth_cstr(OPTIONS), &host, &error));
    check(tberth_host_chat(host, tberth_cstr(CHAT), &chat, &error));
    check(tberth_inbox_open(&inbox, &error));
    check(tberth_inbox_descriptor(inbox, &descriptor));

    tberth_json here = tberth_cstr("{\"repo_path\": \".\"}");
    start(tberth_host_call(host, "git", "git_status", here, TBERTH_NONE));
    start(tberth_host_call(host, "git", "git_diff_staged", here, TBERTH_NONE));
    beginning = start(tberth_chat_reply(chat, "What changed?", TBERTH_NONE));

    while (running > 0) {
        struct pollfd sources[] = {{descriptor, POLLIN, 0}, {prompt ? STDIN_FILENO : -1, POLLIN, 0}};
        if (poll(sources, 2, -1) < 0) continue;
        if (sources[1].revents) on_keyboard();
        for (tberth_message message; tberth_inbox_next(inbox, 0, &message, NULL) == TBERTH_OK;) on_message(message);
    }

    tberth_free(reply);
    tberth_free(chat);
    tberth_free(inbox);
    tberth_free(host);
    return failed;
}
