// toolberth from C. Results stay raw JSON, and calls in flight go through the inbox.

#include <toolberth.h>

#include "orders.h"

static tberth_host host;
static tberth_chat chat;
static tberth_inbox inbox;
static tberth_error error;

static void check(tberth_status status) {
    if (status == TBERTH_OK) return;
    fprintf(stderr, "%s\n", error ? tberth_error_message(error) : tberth_status_name(status));
    exit(1);
}

static tberth_handle outcome(tberth_operation operation) {
    tberth_handle handle;
    check(tberth_operation_wait(operation, &handle, &error));
    return handle;
}

// Frees the value.
static size_t size_of(tberth_value value) {
    tberth_json json;
    check(tberth_value_json(value, &json));
    tberth_free(value);
    return json.length;
}

static size_t open_host(const char *options) {
    check(tberth_host_open(tberth_cstr(options), &host, &error));
    return 0;
}

static size_t close_host(void) {
    tberth_free(chat);
    chat = 0;
    check(tberth_free(host));
    return 0;
}

static size_t call(int width, const char *tool, tberth_json arguments) {
    if (width == 1) return size_of(outcome(tberth_host_call(host, "bench", tool, arguments, TBERTH_NONE)));
    for (int started = 0; started < width; started++)
        check(tberth_inbox_add(inbox, tberth_host_call(host, "bench", tool, arguments, TBERTH_NONE), NULL, &error));
    size_t size = 0;
    for (int ended = 0; ended < width; ended++) {
        tberth_message message;
        check(tberth_inbox_next(inbox, TBERTH_FOREVER, &message, &error));
        if (message.kind == TBERTH_MESSAGE_FAILED) check(tberth_error_kind(error = message.payload));
        size += size_of(message.payload);
    }
    return size;
}

static tberth_reply begin_reply(bool new_chat) {
    if (new_chat || !chat) {
        tberth_free(chat);
        check(tberth_host_chat(host, tberth_cstr(CHAT_OPTIONS), &chat, &error));
    }
    return outcome(tberth_chat_reply(chat, "Hello", tberth_cstr(REPLY_OPTIONS)));
}

static size_t reply_tools(void) {
    tberth_reply reply = begin_reply(false);
    tberth_value tools;
    check(tberth_reply_tools(reply, &tools, &error));
    tberth_free(reply);
    return size_of(tools);
}

static size_t run(bool new_chat, const char *response) {
    tberth_reply reply = begin_reply(new_chat);
    tberth_operation running = tberth_reply_run(reply, tberth_cstr(response));
    for (;;) {
        tberth_message message;
        check(tberth_operation_next(running, TBERTH_FOREVER, &message, &error));
        if (message.kind == TBERTH_MESSAGE_FAILED) check(tberth_error_kind(error = message.payload));
        if (message.kind == TBERTH_MESSAGE_PROMPT)
            check(tberth_host_answer(host, message.prompt, tberth_cstr("\"chat\""), &error));
        if (message.kind == TBERTH_MESSAGE_DONE) {
            tberth_free(running);
            tberth_free(reply);
            return size_of(message.payload);
        }
        tberth_free(message.payload);
    }
}

static size_t save(const char *row) { return size_of(outcome(tberth_host_save_server(host, tberth_cstr(row)))) > 0; }

int main(void) {
    check(tberth_inbox_open(&inbox, &error));
    for (order order; next_order(&order);) {
        const char *verb = order.verb, **fields = order.fields;
        if (is(verb, "open")) TIMED(order, open_host(fields[0]));
        else if (is(verb, "close")) TIMED(order, close_host());
        else if (is(verb, "call")) TIMED(order, call(atoi(fields[0]), fields[1], tberth_cstr(fields[2])));
        else if (is(verb, "list")) TIMED(order, size_of(outcome(tberth_host_list_tools(host, "bench", true))));
        else if (is(verb, "reply")) TIMED(order, reply_tools());
        else if (is(verb, "run")) TIMED(order, run(is(fields[0], "new"), fields[1]));
        else if (is(verb, "edit")) TIMED(order, save(fields[0]) + save(fields[1]));
        else if (is(verb, "import")) TIMED(order, size_of(outcome(tberth_host_preview_import(host, tberth_cstr(fields[0])))));
        else check(TBERTH_INVALID);
    }
}
