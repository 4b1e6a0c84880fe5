// Takes steps from stdin, one to a line with tabs between its fields, and reports what the C API gave.
// It leaves every signal as a C program finds it.

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "support.h"

static tberth_host host;
static tberth_chat chat;
static tberth_reply reply;
static tberth_operation events;
static char *answers, *next_answer;

static bool is(const char *text, const char *wanted) { return text && strcmp(text, wanted) == 0; }
static void report(const char *key, const char *text) { report_bytes(key, text, strlen(text)); }
static void report_flag(const char *key, bool flag) { report(key, flag ? "true" : "false"); }

static void report_json(const char *key, tberth_value value) {
    tberth_json json;
    OK(tberth_value_json(value, &json));
    report_bytes(key, json.data, json.length);
}

static void report_text(const char *key, tberth_value value) {
    tberth_text text;
    OK(tberth_value_text(value, &text));
    CHECK(text.data[text.length] == '\0');
    report_bytes(key, text.data, text.length);
}

static bool has(tberth_value object, const char *key, const char *wanted) {
    tberth_value member;
    tberth_text text;
    if (tberth_value_get(object, key, &member) != TBERTH_OK) return false;
    bool found = !wanted || (tberth_value_text(member, &text) == TBERTH_OK && is(text.data, wanted));
    OK(tberth_free(member));
    return found;
}

static void replace(tberth_handle *held, tberth_handle next) {
    OK(tberth_free(*held));
    *held = next;
}

static void approve(uint64_t prompt) {
    const char *answer = strsep(&next_answer, " ");
    if (is(answer, "cancel")) OK(tberth_reply_cancel(reply, NULL));
    else if (is(answer, "close")) OK(tberth_host_close(host));
    else OK(tberth_host_answer(host, prompt, is(answer, "throw") ? TBERTH_NONE : tberth_cstr(answer), NULL));
}

// The outcome, or zero once the error is reported.
static tberth_value follow(tberth_operation operation, const char *on_progress, const char *form) {
    for (;;) {
        tberth_message message;
        OK(tberth_operation_next(operation, TBERTH_FOREVER, &message, NULL));
        if (message.kind == TBERTH_MESSAGE_FAILED) {
            report("error", tberth_status_name(tberth_error_kind(message.payload)));
            report("why", tberth_error_message(message.payload));
            report_flag("may_have_run", tberth_error_may_have_run(message.payload));
            replace(&message.payload, 0);
        }
        if (message.kind == TBERTH_MESSAGE_DONE || message.kind == TBERTH_MESSAGE_FAILED) {
            OK(tberth_free(operation));
            return message.payload;
        }
        report_json("update", message.payload);
        if (message.kind == TBERTH_MESSAGE_PROMPT) {
            if (form) OK(tberth_operation_answer(operation, message.prompt, tberth_cstr(form), NULL));
            else approve(message.prompt);
        } else if (message.kind == TBERTH_MESSAGE_PROGRESS) {
            if (is(on_progress, "cancel")) OK(tberth_operation_cancel(operation));
            if (is(on_progress, "close")) OK(tberth_host_close(host));
        } else if (message.kind == TBERTH_MESSAGE_RECORD && has(message.payload, "progress", NULL)) {
            if (is(on_progress, "cancel")) OK(tberth_reply_cancel(reply, NULL));
        }
        OK(tberth_free(message.payload));
    }
}

static void call(char **field) {
    tberth_operation operation = tberth_host_call(host, "fix", field[1], tberth_cstr(field[2]), tberth_cstr(field[3]));
    tberth_value result = follow(operation, field[4], field[5]);
    bool is_error;
    if (!result) return;
    OK(tberth_value_is_error(result, &is_error));
    report_flag("is_error", is_error);
    report_text("text", result);
    report_json("json_contains", result);
    OK(tberth_free(result));
}

static void begin_reply(const char *message) {
    tberth_value text, tools;
    replace(&reply, 0);
    OK(tberth_operation_wait(tberth_chat_reply(chat, message, TBERTH_NONE), &reply, NULL));
    OK(tberth_reply_message(reply, &text, NULL));
    OK(tberth_reply_tools(reply, &tools, NULL));
    report_text("message", text);
    report_json("tools", tools);
    OK(tberth_free(text));
    OK(tberth_free(tools));
}

static void run(const char *response, const char *on_progress) {
    tberth_value records, messages = follow(tberth_reply_run(reply, tberth_cstr(response)), on_progress, NULL);
    bool done;
    if (messages) report_json("messages", messages);
    OK(tberth_reply_records(reply, &records, NULL));
    OK(tberth_reply_done(reply, &done, NULL));
    report_json("records", records);
    report_flag("done", done);
    OK(tberth_free(records));
    OK(tberth_free(messages));
}

static void read_states(int count) {
    while (count > 0) {
        tberth_message message;
        OK(tberth_operation_next(events, TBERTH_FOREVER, &message, NULL));
        CHECK(message.kind == TBERTH_MESSAGE_EVENT);
        if (has(message.payload, "kind", "state")) report_json("state", message.payload), count--;
        OK(tberth_free(message.payload));
    }
}

// For each signal: its disposition (Default, Ignored or Handled), and whether it is blocked.
static void report_signals(void) {
    char seen[64] = "";
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        seen[2 * number - 2] = action.sa_handler == SIG_DFL ? 'D' : action.sa_handler == SIG_IGN ? 'I' : 'H';
        seen[2 * number - 1] = sigismember(&blocked, number) ? 'b' : ' ';
    }
    report("signals", seen);
}

// The copy lives until the test closes stdin.
static void fork_a_copy(void) {
    char pid[24];
    pid_t copy = fork();
    CHECK(copy >= 0);
    if (copy == 0) _exit(poll(&(struct pollfd){STDIN_FILENO, POLLHUP, 0}, 1, -1) < 0);
    snprintf(pid, sizeof pid, "%d", (int)copy);
    report("pid", pid);
}

static void perform(char **field) {
    const char *action = field[0];
    if (is(action, "open")) OK(tberth_host_open(tberth_cstr(field[1]), &host, NULL));
    else if (is(action, "call")) call(field);
    else if (is(action, "reply")) begin_reply(field[1]);
    else if (is(action, "run")) run(field[1], field[2]);
    else if (is(action, "watch")) replace(&events, tberth_host_events(host));
    else if (is(action, "events")) read_states(atoi(field[1]));
    else if (is(action, "close")) OK(tberth_host_close(host));
    else if (is(action, "signals")) report_signals();
    else if (is(action, "fork")) fork_a_copy();
    else if (is(action, "set_enabled")) {
        OK(tberth_operation_wait(tberth_host_set_enabled(host, is(field[1], "true")), NULL, NULL));
    } else {
        CHECK(is(action, "chat"));
        replace(&chat, 0);
        OK(tberth_host_chat(host, tberth_cstr(field[1]), &chat, NULL));
        free(answers);
        answers = next_answer = strdup(field[2]);
    }
}

int main(void) {
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        char *field[6], *rest = line;
        for (size_t i = 0; i < COUNT(field); i++) field[i] = strsep(&rest, "\t\n");
        perform(field);
        putchar('\n');
        fflush(stdout);
    }
    free(line);
    free(answers);
    tberth_handle held[] = {host, chat, reply, events};
    for (size_t i = 0; i < COUNT(held); i++) OK(tberth_free(held[i]));
}
