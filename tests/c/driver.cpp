// The scenario steps of driver.c, through toolberth.hpp.

#include <iostream>
#include <sstream>
#include <vector>

#include <toolberth.hpp>

#include "support.h"

using namespace toolberth;
using Fields = std::vector<std::string>;

static void report(const char *key, std::string_view text) { report_bytes(key, text.data(), text.size()); }
static void report_flag(const char *key, bool flag) { report(key, flag ? "true" : "false"); }

class Stage {
public:
    void perform(const Fields &field) {
        const std::string &action = field[0];
        if (action == "open") host.emplace(field[1]);
        else if (action == "call") call(field);
        else if (action == "run") run(field[1], field[2]);
        else if (action == "watch") events = host->events();
        else if (action == "events") read_states(std::stoi(field[1]));
        else if (action == "set_enabled") host->set_enabled(field[1] == "true").wait();
        else if (action == "close") host->close();
        else if (action == "chat") {
            chat = host->chat(field[1]);
            answers = std::istringstream(field[2]);
        } else {
            CHECK(action == "reply");
            reply = chat->reply(field[1]).wait();
            report("message", reply->message());
            report("tools", reply->tools().json());
        }
    }

private:
    static std::optional<Value> follow(const Operation<Value> &operation, const Handlers &handlers) try {
        return operation.wait(handlers);
    } catch (const Error &error) {
        report("error", name(error.kind()));
        report("why", error.what());
        report_flag("may_have_run", error.may_have_run());
        return std::nullopt;
    }

    void call(const Fields &field) {
        Operation<Value> operation = host->call("fix", field[1], field[2], field[3]);
        auto on_update = [&](const Message &message) {
            report("update", message.value().json());
            if (message.kind() == MessageKind::progress && field[4] == "cancel") operation.cancel();
            if (message.kind() == MessageKind::progress && field[4] == "close") host->close();
        };
        if (auto result = follow(operation, {[&](const Value &) { return field[5]; }, on_update})) {
            report_flag("is_error", result->is_error());
            report("text", result->text());
            report("json_contains", result->json());
        }
    }

    void run(const std::string &response, const std::string &on_progress) {
        auto approve = [&](const Value &) {
            std::string given;
            answers >> given;
            if (given == "throw") throw std::runtime_error("the approver fails");
            if (given == "cancel") reply->cancel();
            else if (given == "close") host->close();
            else return given;
            // An answer that comes too late must allow nothing.
            return std::string(answer::chat);
        };
        auto on_update = [&](const Message &message) {
            report("update", message.value().json());
            if (on_progress == "cancel" && message.value().get("progress")) reply->cancel();
        };
        if (auto messages = follow(reply->run(response), {approve, on_update})) report("messages", messages->json());
        report("records", reply->records().json());
        report_flag("done", reply->done());
    }

    void read_states(int count) {
        while (count > 0) {
            Message message = events->next().value();
            CHECK(message.kind() == MessageKind::event);
            if (message.value()["kind"].text() == "state") report("state", message.value().json()), count--;
        }
    }

    std::optional<Host> host;
    std::optional<Chat> chat;
    std::optional<Reply> reply;
    std::optional<Operation<void>> events;
    std::istringstream answers;
};

int main() {
    Stage stage;
    for (std::string line; std::getline(std::cin, line);) {
        Fields fields(6);
        std::istringstream rest(line);
        for (std::string &field : fields) std::getline(rest, field, '\t');
        stage.perform(fields);
        std::cout << std::endl;
    }
}
