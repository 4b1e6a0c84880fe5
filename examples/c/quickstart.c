// Calls a real server's tool, then runs a model's call to it. The model's turn is scripted.
// Run it inside a git repository, with `mcp-server-git` on the PATH.
//
//     cc quickstart.c $(pkg-config --cflags --libs toolberth) -o quickstart

#include <stdio.h>
#include <stdlib.h>

#include <toolberth.h>

static const char OPTIONS[] = "{\"servers\": {\"git\": {\"command\": \"mcp-server-git\", \"trust\": \"always\"}}}";

// What a provider might answer, given `tberth_reply_user_message` and `tberth_reply_request`.
static const char MODEL_RESPONSE[] =
    "{\"choices\": [{\"message\": {\"role\": \"assistant\", \"tool_calls\": [{\"id\": \"1\", \"type\": \"function\","
    " \"function\": {\"name\": \"git__git_log\", \"arguments\": \"{\\\"repo_path\\\": \\\".\\\"}\"}}]}}]}";

static tberth_error error;

static void check(tberth_status status) {
    if (status == TBERTH_OK) return;
    fprintf(stderr, "%s\n", error ? tberth_error_message(error) : tberth_status_name(status));
    exit(1);
}

int main(void) {
    tberth_host host;
    check(tberth_host_open(tberth_cstr(OPTIONS), &host, &error));

    tberth_value result;
    tberth_text text;
    tberth_json arguments = tberth_cstr("{\"repo_path\": \".\"}");
    check(tberth_operation_wait(tberth_host_call(host, "git", "git_status", arguments, TBERTH_NONE), &result, &error));
    check(tberth_value_text(result, &text));
    puts(text.data);

    tberth_chat chat;
    tberth_reply reply;
    tberth_value messages;
    tberth_json json;
    check(tberth_host_chat(host, tberth_cstr("{\"format\": \"openai\", \"servers\": [\"git\"]}"), &chat, &error));
    check(tberth_operation_wait(tberth_chat_reply(chat, "What changed?", TBERTH_NONE), &reply, &error));
    check(tberth_operation_wait(tberth_reply_run(reply, tberth_cstr(MODEL_RESPONSE)), &messages, &error));
    check(tberth_value_json(messages, &json));
    printf("To send to the model next: %.*s\n", (int)json.length, json.data);

    tberth_free(messages);
    tberth_free(reply);
    tberth_free(chat);
    tberth_free(result);
    tberth_free(host);
}
