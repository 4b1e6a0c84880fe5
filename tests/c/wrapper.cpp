// What the scenarios leave out of toolberth.hpp. Each method runs its C function, so this covers those too.

#include <toolberth.hpp>

#include "support.h"

using namespace toolberth;
using namespace std::chrono_literals;

template <class T>
constexpr bool is_move_only = std::is_nothrow_move_constructible_v<T> && std::is_move_assignable_v<T> &&
                              !std::is_copy_constructible_v<T> && !std::is_copy_assignable_v<T>;
static_assert(is_move_only<Host> && is_move_only<Chat> && is_move_only<Reply> && is_move_only<Value> &&
              is_move_only<Operation<Value>> && is_move_only<Inbox> && is_move_only<Message>);

static Error thrown_by(const std::function<void()> &work) {
    try {
        work();
    } catch (const Error &error) {
        return error;
    }
    throw std::logic_error("nothing was thrown");
}

#define THROWS(wanted, ...) CHECK(thrown_by([&] { (void)(__VA_ARGS__); }).kind() == ErrorKind::wanted)

static bool holds(const Value &value, std::string_view piece) { return value.json().find(piece) != Json::npos; }

static void errors_are_exceptions_with_their_parts() {
    Host host(fixture_options());
    Error refused = thrown_by([&] { host.call("fix", "nosuch").wait(); });
    CHECK(refused.kind() == ErrorKind::server && refused.server() == "fix" && refused.code() == -32602);
    Error unknown = thrown_by([&] { host.logs("fox"); });
    CHECK(name(unknown.kind()) == "not_found" && unknown.hint() == "Did you mean `fix`?");
    CHECK(unknown.what() == unknown.cause() + ". " + unknown.hint());
    THROWS(invalid, Host("{"));
    THROWS(invalid, host.call("fix", std::string("pid\0x", 5)));
    THROWS(invalid, host.status().size());
    THROWS(not_found, host.status()["nothing"]);
    THROWS(not_found, host.answer(1 << 30, answer::deny));
    THROWS(internal, Operation<void>(Handle(tberth_force_panic(host.handle(), false))).wait());
    THROWS(internal, Operation<void>(Handle(tberth_force_panic(host.handle(), true))).wait());
}

static void owners_move_and_free() {
    Host first(fixture_options());
    Host host = std::move(first);
    THROWS(invalid, first.status());
    Chat chat = host.chat();
    Value result = host.call("fix", "echo", R"({"text": "kept"})").wait();
    tberth_handle old = host.handle();
    host = Host();
    GIVES(TBERTH_INVALID, tberth_free(old));
    THROWS(closed, chat.reply("go").wait());
    CHECK(result.text() == "kept");
    host.shutdown().wait();
    THROWS(closed, host.status());
}

static void an_inbox_takes_operations_of_any_type() {
    Host host(fixture_options());
    Inbox inbox;
    CHECK(inbox.descriptor() >= 0 && !inbox.next(0ms) && !inbox.next(-5ms));
    std::uint64_t id = inbox.add(host.chat().reply("hello"));
    Message begun = inbox.next().value();
    CHECK(begun.id() == id && begun.outcome<Reply>().message() == "hello");
    id = inbox.add(host.call("fix", "hang"));
    CHECK(inbox.next(1000h)->kind() == MessageKind::progress);
    inbox.cancel(id);
    THROWS(cancelled, inbox.next()->outcome());
}

static void servers_can_be_looked_at_and_replaced() {
    Host host(fixture_options());
    CHECK(host.list_tools("fix").wait().size() == 25);
    CHECK(host.tool_cost("fix").wait()["tool_count"].json() == "25" && !host.settings_path());
    CHECK(host.tool_cost("fix").wait().json() != host.tool_cost("fix", "openai").wait().json());
    host.call("fix", "add_tool", R"({"name": "more"})").wait();
    CHECK(host.list_tools("fix", true).wait().size() == 26);
    CHECK(host.server_info("fix").wait()["instructions"].text() == "Use echo to repeat a text.");
    CHECK(host.test_server("fix").wait()["tool_count"].json() == "25");
    CHECK(host.arguments_from("fix", "sleep", R"([["ms", "3"]])").wait().json() == R"({"ms":3})");
    Value image = host.call("fix", "image").wait()["content"][0];
    CHECK(image["data"].bytes().value().at(1) == 'P' && !image.bytes());
    CHECK(image.json_view() == image.json());
    CHECK(host.logs("fix").json().front() == '[');
    THROWS(invalid, host.login("fix").wait());
    THROWS(not_found, host.logout("nosuch").wait());
    THROWS(invalid, host.login_row(R"({"command": "x"})").wait());
    THROWS(invalid, host.test_server_row(R"({"command": "x"})").wait());
    host.set_suspended(true);
    THROWS(disabled, host.call("fix", "pid").wait());
    host.set_servers("{}");
    host.set_managed_servers(R"([{"name": "account", "url": "https://example.invalid/"}])");
    CHECK(host.status()["servers"].size() == 1 && host.status()["servers"].at(0)["name"].text() == "account");
}

static void resources_and_prompts() {
    Host host(fixture_options());
    CHECK(holds(host.list_resources("fix").wait(), "fixture://greeting"));
    CHECK(holds(host.list_resource_templates("fix").wait(), "fixture://notes/{name}"));
    CHECK(host.read_resource("fix", "fixture://greeting").wait()["contents"].at(0)["text"].text() == "hello");
    host.subscribe("fix", "fixture://greeting").wait();
    host.unsubscribe("fix", "fixture://greeting").wait();
    CHECK(host.list_prompts("fix").wait().size() == 2);
    CHECK(holds(host.get_prompt("fix", "greet", R"({"name": "Ada"})").wait(), "Say hello to Ada."));
    CHECK(holds(host.complete("fix", R"({"prompt": "greet", "argument": "name", "value": "b"})").wait(), "beta"));
}

static void stored_settings() {
    Host host(R"({"home": "home", "secret_store": "memory", "allow_commands": true})");
    CHECK(host.preview_name("My Files") == "my-files");
    CHECK(host.check_server(R"({"name": "empty"})").size() > 0);
    CHECK(host.save_server(R"({"name": "one", "command": "x"})").wait()["name"].text() == "one");
    CHECK(host.server("one")["command"].text() == "x");
    CHECK(host.set_server_enabled("one", false).wait()["enabled"].json() == "false");
    CHECK(host.set_trust("one", "never").wait()["trust"].text() == "never");
    CHECK(host.set_secret("one", "env.KEY", "hunter2").wait()["env"]["KEY"].json() == R"({"secret":true})");
    auto command = host.servers()[0].get("command")->text();
    CHECK(command == "x");
    CHECK(host.settings_path().value().find("home/settings.json") != std::string::npos);
    Json source = R"({"text": "{\"mcpServers\": {\"two\": {\"command\": \"y\"}}}"})";
    CHECK(holds(host.preview_import(source).wait(), "two") && host.servers().size() == 1);
    CHECK(holds(host.import_servers(source).wait(), "two") && host.servers().size() == 2);
    CHECK(host.find_imports().wait().size() == 0 && host.find_imports(".").wait().size() == 0);

    host.save_assistant(R"({"id": "helper", "servers": ["one"]})").wait();
    Value backup = host.export_backup();
    host.remove_assistant("helper").wait();
    CHECK(host.assistants().size() == 0);
    host.restore_backup(backup.json()).wait();
    CHECK(host.assistants().at(0)["id"].text() == "helper");
    host.remove_server("one").wait();
    CHECK(host.servers().size() == 1);
}

static void chats_and_replies() {
    Host host(fixture_options());
    Handlers allow{[](const Value &) { return std::string(answer::always); }};
    Chat chat = host.chat(R"({"format": "openai", "mode": "auto", "approver": true})");
    CHECK(chat.preview("@fix hi")["server"].text() == "fix" && chat.tools().wait().size() == 25);
    CHECK(chat.call_tool("fix__echo", R"({"text": "direct"})").wait(allow).text() == "direct");
    CHECK(host.answers().size() == 1);
    host.revoke_answer("fix").wait();
    CHECK(host.answers().size() == 0);

    Chat nested = host.chat(R"({"servers": ["fix"], "approver": true})");
    nested.tools().wait();
    Handlers reenter;
    reenter.on_prompt = [&](const Value &) {
        THROWS(invalid, nested.call_tool("fix__pid").wait());
        return std::string(R"({"deny_because": "Not now."})");
    };
    CHECK(nested.call_tool("fix__pid").wait(reenter).text().find("Not now.") != std::string::npos);
    CHECK(nested.reply("hi").wait().request()["tools"].size() == 25);
    CHECK(host.chat().reply("hi").wait().request().json() == "{}");

    Reply reply = chat.reply("hi", R"({"app_tools": ["mine"]})").wait();
    CHECK(reply.user_message()["content"].text() == "hi" && reply.notices().size() == 0);
    reply.run_calls(R"([{"id": "a", "name": "fix__fail"}, {"id": "b", "name": "mine"}])").wait(allow);
    CHECK(reply.app_calls().size() == 1 && reply.complete(R"(["own"])").at(1)["content"].text() == "own");
    CHECK(reply.result("a")->is_error() && !reply.result("z"));
    CHECK(reply.records().at(0)["reply_id"].text() == reply.id() && chat.records().size() == 2);
    CHECK(!reply.stopped());
    reply.cancel();
    CHECK(reply.stopped() == "The reply was cancelled.");
    CHECK(host.chat(R"({"state": )" + chat.state().json() + "}").id() == chat.id());
}

static void diagnostics_are_the_updates_of_an_operation() {
    Operation<void> listening = diagnostics("info");
    Host host(fixture_options());
    host.call("fix", "pid").wait();
    Message first = *listening.next();
    CHECK(first.kind() == MessageKind::diagnostic && first.value()["fields"]["server"].text() == "fix");
    listening.cancel();
    THROWS(cancelled, listening.wait());
    THROWS(invalid, diagnostics("loud").wait());
    CHECK(thrown_by([&] { host.logs("fox"); }).json().find(R"("cause_code":"common.not_found")") != Json::npos);
}

int main(int count, char **arguments) {
    const test_case cases[] = {
        CASE(errors_are_exceptions_with_their_parts),
        CASE(owners_move_and_free),
        CASE(an_inbox_takes_operations_of_any_type),
        CASE(servers_can_be_looked_at_and_replaced),
        CASE(resources_and_prompts),
        CASE(stored_settings),
        CASE(chats_and_replies),
        CASE(diagnostics_are_the_updates_of_an_operation),
    };
    return run_case(cases, COUNT(cases), count > 1 ? arguments[1] : nullptr);
}
