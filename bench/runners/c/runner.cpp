// toolberth from C++, doing what runner.c does.

#include <toolberth.hpp>

#include "orders.h"

using toolberth::Json;

static std::optional<toolberth::Host> host;
static std::optional<toolberth::Chat> chat;

static size_t size_of(const toolberth::Value &value) { return value.json_view().size(); }

static size_t call(const toolberth::Inbox &inbox, int width, const std::string &tool, Json arguments) {
    if (width == 1) return size_of(host->call("bench", tool, arguments).wait());
    for (int started = 0; started < width; started++) inbox.add(host->call("bench", tool, arguments));
    size_t size = 0;
    for (int ended = 0; ended < width; ended++) size += size_of(inbox.next()->outcome());
    return size;
}

static toolberth::Reply reply(bool new_chat) {
    if (new_chat || !chat) chat = host->chat(CHAT_OPTIONS);
    return chat->reply("Hello", REPLY_OPTIONS).wait();
}

static size_t save(Json row) { return size_of(host->save_server(row).wait()) > 0; }

int main() {
    const toolberth::Inbox inbox;
    const toolberth::Handlers approve{[](const toolberth::Value &) { return std::string(toolberth::answer::chat); }};
    for (order order; next_order(&order);) {
        const char *verb = order.verb, **fields = order.fields;
        if (is(verb, "open")) TIMED(order, (host.emplace(fields[0]), 0));
        else if (is(verb, "close")) TIMED(order, (chat.reset(), host.reset(), 0));
        else if (is(verb, "call")) TIMED(order, call(inbox, atoi(fields[0]), fields[1], fields[2]));
        else if (is(verb, "list")) TIMED(order, size_of(host->list_tools("bench", true).wait()));
        else if (is(verb, "reply")) TIMED(order, size_of(reply(false).tools()));
        else if (is(verb, "run")) TIMED(order, size_of(reply(is(fields[0], "new")).run(fields[1]).wait(approve)));
        else if (is(verb, "edit")) TIMED(order, save(fields[0]) + save(fields[1]));
        else if (is(verb, "import")) TIMED(order, size_of(host->preview_import(fields[0]).wait()));
        else throw std::invalid_argument("unknown order");
    }
}
