// toolberth for C++17. Each method is the C function of the same name, which toolberth.h describes.
//
//     toolberth::Host host(R"({"servers": {"git": {"command": "mcp-server-git"}}})");
//     std::cout << host.call("git", "git_status", R"({"repo_path": "."})").wait().text();
//
// Objects own their handles, can be moved, and can be destroyed in any order. Their const methods may be called from
// several threads at once. Failures throw toolberth::Error.

#ifndef TOOLBERTH_HPP
#define TOOLBERTH_HPP

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "toolberth.h"

namespace toolberth {

// The text of one JSON value. Empty text leaves an optional one out.
using Json = std::string_view;

// How long to wait for a message; by default for ever.
using Timeout = std::optional<std::chrono::milliseconds>;

// The answers that need no values. A form takes {"accept": VALUES}.
namespace answer {
inline constexpr Json once = R"("once")";
inline constexpr Json chat_tool = R"("chat_tool")";
inline constexpr Json chat = R"("chat")";
inline constexpr Json always_tool = R"("always_tool")";
inline constexpr Json always = R"("always")";
inline constexpr Json deny = R"("deny")";
inline constexpr Json accept = R"("accept")";
inline constexpr Json decline = R"("decline")";
inline constexpr Json dismiss = R"("dismiss")";
} // namespace answer

enum class ErrorKind {
    invalid = TBERTH_INVALID,
    not_found = TBERTH_NOT_FOUND,
    disabled = TBERTH_DISABLED,
    connect = TBERTH_CONNECT,
    disconnected = TBERTH_DISCONNECTED,
    timeout = TBERTH_TIMEOUT,
    cancelled = TBERTH_CANCELLED,
    closed = TBERTH_CLOSED,
    server = TBERTH_SERVER,
    http = TBERTH_HTTP,
    protocol = TBERTH_PROTOCOL,
    needs_sign_in = TBERTH_NEEDS_SIGN_IN,
    sign_in = TBERTH_SIGN_IN,
    settings = TBERTH_SETTINGS,
    secret = TBERTH_SECRET,
    limit = TBERTH_LIMIT,
    internal = TBERTH_INTERNAL,
};

enum class MessageKind {
    done = TBERTH_MESSAGE_DONE,
    failed = TBERTH_MESSAGE_FAILED,
    progress = TBERTH_MESSAGE_PROGRESS,
    record = TBERTH_MESSAGE_RECORD,
    prompt = TBERTH_MESSAGE_PROMPT,
    withdrawn = TBERTH_MESSAGE_WITHDRAWN,
    event = TBERTH_MESSAGE_EVENT,
};

inline std::string_view name(ErrorKind kind) { return tberth_status_name(static_cast<int>(kind)); }

// Owns a handle of the C API.
class Handle {
public:
    explicit Handle(tberth_handle owned = 0) noexcept : handle_(owned) {}
    Handle(Handle &&other) noexcept : handle_(other.release()) {}
    Handle &operator=(Handle &&other) noexcept {
        Handle old(std::exchange(handle_, other.release()));
        return *this;
    }
    ~Handle() {
        if (handle_ != 0) tberth_free(handle_);
    }

    tberth_handle handle() const noexcept { return handle_; }
    [[nodiscard]] tberth_handle release() noexcept { return std::exchange(handle_, 0); }

private:
    tberth_handle handle_;
};

// what() is the whole message. Parts that an error lacks are empty.
class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string &cause) : std::runtime_error(cause), kind_(kind), cause_(cause) {}
    explicit Error(const Handle &error)
        : std::runtime_error(tberth_error_message(error.handle())),
          kind_(static_cast<ErrorKind>(tberth_error_kind(error.handle()))), cause_(tberth_error_cause(error.handle())),
          code_(tberth_error_code(error.handle())), may_have_run_(tberth_error_may_have_run(error.handle())) {
        if (const char *text = tberth_error_hint(error.handle())) hint_ = text;
        if (const char *text = tberth_error_server(error.handle())) server_ = text;
        tberth_json json = tberth_error_data(error.handle());
        if (json.length != 0) data_.assign(json.data, json.length);
    }

    ErrorKind kind() const noexcept { return kind_; }
    const std::string &cause() const noexcept { return cause_; }
    const std::string &hint() const noexcept { return hint_; }
    const std::string &server() const noexcept { return server_; }
    std::int64_t code() const noexcept { return code_; }
    Json data() const noexcept { return data_; }
    bool may_have_run() const noexcept { return may_have_run_; }

private:
    ErrorKind kind_;
    std::string cause_, hint_, server_, data_;
    std::int64_t code_ = 0;
    bool may_have_run_ = false;
};

namespace detail {

inline tberth_json to_c(Json json) { return {json.data(), json.size()}; }

inline const char *to_c(const std::string &text) {
    if (text.find('\0') != std::string::npos) throw Error(ErrorKind::invalid, "a string argument has a NUL in it");
    return text.c_str();
}

inline const char *to_c(const std::optional<std::string> &text) { return text ? to_c(*text) : nullptr; }

inline std::int32_t to_c(Timeout timeout) {
    if (!timeout) return TBERTH_FOREVER;
    return static_cast<std::int32_t>(std::clamp<std::int64_t>(timeout->count(), 0, INT32_MAX));
}

template <class T, class = std::enable_if_t<std::is_scalar_v<T>>> T to_c(T plain) { return plain; }

// Calls a function whose last parameter is its error. False stands for TBERTH_EMPTY.
template <class Function, class... Arguments> bool invoke(Function function, const Arguments &...arguments) {
    tberth_error error = 0;
    tberth_status status = function(detail::to_c(arguments)..., &error);
    if (error != 0) throw Error(Handle(error));
    return status == TBERTH_OK;
}

template <class T, class Function, class... Arguments> T make(Function function, const Arguments &...arguments) {
    tberth_handle out = 0;
    detail::invoke(function, arguments..., &out);
    return T(Handle(out));
}

// For the functions that give only a status.
inline bool expect(tberth_status status, const char *wanted) {
    if (status > TBERTH_EMPTY) throw Error(static_cast<ErrorKind>(status), std::string("this is not ") + wanted);
    return status == TBERTH_OK;
}

} // namespace detail

// A JSON value, such as a tool's result.
class Value : public Handle {
public:
    explicit Value(Handle owned) noexcept : Handle(std::move(owned)) {}

    std::string json() const { return std::string(json_view()); }
    std::string text() const { return std::string(text_view()); }
    // The same without a copy. A view lasts as long as the value.
    Json json_view() const & { return view(tberth_value_json); }
    std::string_view text_view() const & { return view(tberth_value_text); }
    void json_view() const && = delete;
    void text_view() const && = delete;

    std::optional<std::vector<std::uint8_t>> bytes() const {
        tberth_bytes found{};
        if (!detail::expect(tberth_value_bytes(handle(), &found), "a value")) return std::nullopt;
        return std::vector<std::uint8_t>(found.data, found.data + found.length);
    }

    bool is_null() const { return json_view() == "null"; }
    bool is_error() const {
        bool failed = false;
        detail::expect(tberth_value_is_error(handle(), &failed), "a tool's result");
        return failed;
    }

    std::optional<Value> get(const std::string &key) const {
        tberth_value member = 0;
        if (!detail::expect(tberth_value_get(handle(), detail::to_c(key), &member), "an object")) return std::nullopt;
        return Value(Handle(member));
    }
    Value operator[](const std::string &key) const {
        if (auto member = get(key)) return std::move(*member);
        throw Error(ErrorKind::not_found, "the object has no member `" + key + "`");
    }

    std::size_t size() const {
        std::size_t count = 0;
        detail::expect(tberth_value_count(handle(), &count), "an array");
        return count;
    }
    Value at(std::size_t index) const {
        tberth_value element = 0;
        if (detail::expect(tberth_value_at(handle(), index, &element), "an array")) return Value(Handle(element));
        throw Error(ErrorKind::not_found, "the array has no element " + std::to_string(index));
    }
    Value operator[](std::size_t index) const { return at(index); }

private:
    std::string_view view(decltype(&tberth_value_json) read) const {
        tberth_text part{"", 0};
        detail::expect(read(handle(), &part), "a value");
        return {part.data, part.length};
    }
};

// What an operation says next.
class Message {
public:
    explicit Message(const tberth_message &owned) noexcept : message_(owned), payload_(Handle(owned.payload)) {}

    MessageKind kind() const noexcept { return static_cast<MessageKind>(message_.kind); }
    bool is_last() const noexcept { return kind() == MessageKind::done || kind() == MessageKind::failed; }
    // What Inbox::add gave for the operation.
    std::uint64_t id() const noexcept { return message_.id; }
    std::uint64_t prompt() const noexcept { return message_.prompt; }
    // The fields of a message that is not the last.
    const Value &value() const noexcept { return payload_; }

    // Takes the outcome from a last message, or throws its error. T is that of the Operation<T>.
    template <class T = Value> T outcome() {
        if (kind() == MessageKind::failed) throw Error(payload_);
        if constexpr (!std::is_void_v<T>) return T(Handle(payload_.release()));
    }

private:
    tberth_message message_;
    Value payload_;
};

namespace detail {

inline std::optional<std::string> text_if_any(const Value &value) {
    return value.is_null() ? std::nullopt : std::optional<std::string>(value.text());
}

// Marks this thread as running a handler of one operation.
class Handling {
public:
    explicit Handling(std::uint64_t id) noexcept : outer_(tberth_set_handling(id)) {}
    Handling(const Handling &) = delete;
    Handling &operator=(const Handling &) = delete;
    ~Handling() { tberth_set_handling(outer_); }

private:
    std::uint64_t outer_;
};

template <class Function> std::optional<Message> next(Function function, tberth_handle from, Timeout timeout) {
    tberth_message message{};
    if (!detail::invoke(function, from, timeout, &message)) return std::nullopt;
    return Message(message);
}

} // namespace detail

// What runs on the waiting thread during Operation::wait.
struct Handlers {
    // Gives a prompt's answer as JSON. Without it, or if it throws, the prompt is dismissed. In a sign-in, wait then
    // throws the same.
    std::function<std::string(const Value &prompt)> on_prompt = nullptr;
    // Sees every message but the last. If it throws, so does wait.
    std::function<void(const Message &)> on_update = nullptr;
};

// Work that has started. Destroying it cancels it.
template <class T> class [[nodiscard]] Operation : public Handle {
public:
    explicit Operation(Handle owned) noexcept : Handle(std::move(owned)) {}

    T wait(const Handlers &handlers = {}) const {
        for (;;) {
            std::optional<Message> message = next();
            if (message->is_last()) return message->outcome<T>();
            detail::Handling handling(message->id());
            if (handlers.on_update) handlers.on_update(*message);
            if (message->kind() == MessageKind::prompt) ask(handlers, *message);
        }
    }

    std::optional<Message> next(Timeout timeout = {}) const {
        return detail::next(tberth_operation_next, handle(), timeout);
    }
    void answer(std::uint64_t prompt, Json given) const {
        detail::invoke(tberth_operation_answer, handle(), prompt, given);
    }
    void cancel() const noexcept { tberth_operation_cancel(handle()); }

private:
    void ask(const Handlers &handlers, const Message &message) const {
        std::string given;
        try {
            if (handlers.on_prompt) given = handlers.on_prompt(message.value());
        } catch (const std::exception &) {
            // An approver that fails has allowed nothing, but a sign-in that cannot begin must say why.
            if (message.value()["kind"].text() == "sign_in") {
                cancel();
                throw;
            }
        }
        try {
            answer(message.prompt(), given);
        } catch (const Error &error) {
            // The prompt may have been withdrawn while the person thought.
            if (error.kind() != ErrorKind::not_found) throw;
        }
    }
};

namespace detail {

template <class T = Value, class Function, class... Arguments>
Operation<T> start(Function function, const Arguments &...arguments) {
    return Operation<T>(Handle(function(detail::to_c(arguments)...)));
}

} // namespace detail

// One ordered queue for the messages of many operations. Destroying it cancels them.
class Inbox : public Handle {
public:
    Inbox() : Handle(detail::make<Handle>(tberth_inbox_open)) {}

    template <class T> std::uint64_t add(Operation<T> operation) const {
        std::uint64_t id = 0;
        detail::invoke(tberth_inbox_add, handle(), operation.release(), &id);
        return id;
    }
    std::optional<Message> next(Timeout timeout = {}) const {
        return detail::next(tberth_inbox_next, handle(), timeout);
    }
    void cancel(std::uint64_t id) const noexcept { tberth_inbox_cancel(handle(), id); }
    tberth_descriptor descriptor() const {
        tberth_descriptor out{};
        detail::expect(tberth_inbox_descriptor(handle(), &out), "an inbox");
        return out;
    }
};

// Everything between a person's message and the model's last word on it.
class Reply : public Handle {
public:
    explicit Reply(Handle owned) noexcept : Handle(std::move(owned)) {}

    std::string id() const { return detail::make<Value>(tberth_reply_id, handle()).text(); }
    std::string message() const { return detail::make<Value>(tberth_reply_message, handle()).text(); }
    Value user_message() const { return detail::make<Value>(tberth_reply_user_message, handle()); }
    Value tools() const { return detail::make<Value>(tberth_reply_tools, handle()); }
    Value request() const { return detail::make<Value>(tberth_reply_request, handle()); }
    bool done() const {
        bool out = false;
        detail::invoke(tberth_reply_done, handle(), &out);
        return out;
    }
    std::optional<std::string> stopped() const {
        return detail::text_if_any(detail::make<Value>(tberth_reply_stopped, handle()));
    }
    Value notices() const { return detail::make<Value>(tberth_reply_notices, handle()); }
    Value records() const { return detail::make<Value>(tberth_reply_records, handle()); }
    std::optional<Value> result(const std::string &call) const {
        Value found = detail::make<Value>(tberth_reply_result, handle(), call);
        return found.is_null() ? std::nullopt : std::optional<Value>(std::move(found));
    }
    Operation<Value> run(Json response) const { return detail::start(tberth_reply_run, handle(), response); }
    Operation<Value> run_calls(Json calls) const { return detail::start(tberth_reply_run_calls, handle(), calls); }
    Value app_calls() const { return detail::make<Value>(tberth_reply_app_calls, handle()); }
    Value complete(Json results) const { return detail::make<Value>(tberth_reply_complete, handle(), results); }
    void cancel() const { detail::invoke(tberth_reply_cancel, handle()); }
};

// One conversation with a model.
class Chat : public Handle {
public:
    explicit Chat(Handle owned) noexcept : Handle(std::move(owned)) {}

    std::string id() const { return detail::make<Value>(tberth_chat_id, handle()).text(); }
    Operation<Reply> reply(const std::string &message, Json options = {}) const {
        return detail::start<Reply>(tberth_chat_reply, handle(), message, options);
    }
    Value preview(const std::string &message) const {
        return detail::make<Value>(tberth_chat_preview, handle(), message);
    }
    Operation<Value> tools() const { return detail::start(tberth_chat_tools, handle()); }
    Operation<Value> call_tool(const std::string &name, Json arguments = {}) const {
        return detail::start(tberth_chat_call_tool, handle(), name, arguments);
    }
    Value records() const { return detail::make<Value>(tberth_chat_records, handle()); }
    Value state() const { return detail::make<Value>(tberth_chat_state, handle()); }
};

// A list of servers and everything that runs them. Destroying it closes it.
class Host : public Handle {
public:
    explicit Host(Json options = {}) : Handle(detail::make<Handle>(tberth_host_open, options)) {}

    void close() const noexcept { tberth_host_close(handle()); }
    Operation<void> shutdown() const { return detail::start<void>(tberth_host_shutdown, handle()); }

    Operation<Value> list_tools(const std::string &server, bool refresh = false) const {
        return detail::start(tberth_host_list_tools, handle(), server, refresh);
    }
    Operation<Value> call(const std::string &server, const std::string &tool, Json arguments = {},
                          Json options = {}) const {
        return detail::start(tberth_host_call, handle(), server, tool, arguments, options);
    }
    Operation<Value> arguments_from(const std::string &server, const std::string &tool, Json pairs) const {
        return detail::start(tberth_host_arguments_from, handle(), server, tool, pairs);
    }
    Operation<Value> server_info(const std::string &server) const {
        return detail::start(tberth_host_server_info, handle(), server);
    }
    Operation<Value> tool_cost(const std::string &server, const std::optional<std::string> &format = {}) const {
        return detail::start(tberth_host_tool_cost, handle(), server, format);
    }
    Chat chat(Json options = {}) const { return detail::make<Chat>(tberth_host_chat, handle(), options); }
    void answer(std::uint64_t prompt, Json given) const { detail::invoke(tberth_host_answer, handle(), prompt, given); }

    Value status() const { return detail::make<Value>(tberth_host_status, handle()); }
    Value logs(const std::string &server) const { return detail::make<Value>(tberth_host_logs, handle(), server); }
    Operation<void> events() const { return detail::start<void>(tberth_host_events, handle()); }
    void set_servers(Json declared) const { detail::invoke(tberth_host_set_servers, handle(), declared); }
    void set_managed_servers(Json managed) const { detail::invoke(tberth_host_set_managed_servers, handle(), managed); }
    void set_suspended(bool suspended) const { detail::invoke(tberth_host_set_suspended, handle(), suspended); }

    Operation<void> set_enabled(bool enabled) const {
        return detail::start<void>(tberth_host_set_enabled, handle(), enabled);
    }
    Value servers() const { return detail::make<Value>(tberth_host_servers, handle()); }
    Value server(const std::string &name) const { return detail::make<Value>(tberth_host_server, handle(), name); }
    std::optional<std::string> settings_path() const {
        return detail::text_if_any(detail::make<Value>(tberth_host_settings_path, handle()));
    }
    std::string preview_name(const std::string &title) const {
        return detail::make<Value>(tberth_host_preview_name, handle(), title).text();
    }
    Value check_server(Json row) const { return detail::make<Value>(tberth_host_check_server, handle(), row); }
    Operation<Value> test_server(const std::string &server) const {
        return detail::start(tberth_host_test_server, handle(), server);
    }
    Operation<Value> test_server_row(Json row) const {
        return detail::start(tberth_host_test_server_row, handle(), row);
    }
    Operation<Value> save_server(Json row) const { return detail::start(tberth_host_save_server, handle(), row); }
    Operation<Value> set_server_enabled(const std::string &server, bool enabled) const {
        return detail::start(tberth_host_set_server_enabled, handle(), server, enabled);
    }
    Operation<Value> set_trust(const std::string &server, const std::string &trust) const {
        return detail::start(tberth_host_set_trust, handle(), server, trust);
    }
    Operation<Value> set_secret(const std::string &server, const std::string &key, const std::string &value) const {
        return detail::start(tberth_host_set_secret, handle(), server, key, value);
    }
    Operation<void> remove_server(const std::string &server) const {
        return detail::start<void>(tberth_host_remove_server, handle(), server);
    }
    Value assistants() const { return detail::make<Value>(tberth_host_assistants, handle()); }
    Operation<Value> save_assistant(Json assistant) const {
        return detail::start(tberth_host_save_assistant, handle(), assistant);
    }
    Operation<void> remove_assistant(const std::string &id) const {
        return detail::start<void>(tberth_host_remove_assistant, handle(), id);
    }
    Value answers() const { return detail::make<Value>(tberth_host_answers, handle()); }
    Operation<void> revoke_answer(const std::string &server) const {
        return detail::start<void>(tberth_host_revoke_answer, handle(), server);
    }
    Value export_backup() const { return detail::make<Value>(tberth_host_export_backup, handle()); }
    Operation<void> restore_backup(Json backup) const {
        return detail::start<void>(tberth_host_restore_backup, handle(), backup);
    }

    Operation<Value> find_imports(const std::optional<std::string> &project = {}) const {
        return detail::start(tberth_host_find_imports, handle(), project);
    }
    Operation<Value> preview_import(Json source) const {
        return detail::start(tberth_host_preview_import, handle(), source);
    }
    Operation<Value> import_servers(Json source) const {
        return detail::start(tberth_host_import_servers, handle(), source);
    }

    Operation<void> login(const std::string &server) const {
        return detail::start<void>(tberth_host_login, handle(), server);
    }
    Operation<void> login_row(Json row) const { return detail::start<void>(tberth_host_login_row, handle(), row); }
    Operation<void> logout(const std::string &server) const {
        return detail::start<void>(tberth_host_logout, handle(), server);
    }

    Operation<Value> list_resources(const std::string &server) const {
        return detail::start(tberth_host_list_resources, handle(), server);
    }
    Operation<Value> list_resource_templates(const std::string &server) const {
        return detail::start(tberth_host_list_resource_templates, handle(), server);
    }
    Operation<Value> read_resource(const std::string &server, const std::string &uri) const {
        return detail::start(tberth_host_read_resource, handle(), server, uri);
    }
    Operation<void> subscribe(const std::string &server, const std::string &uri) const {
        return detail::start<void>(tberth_host_subscribe, handle(), server, uri);
    }
    Operation<void> unsubscribe(const std::string &server, const std::string &uri) const {
        return detail::start<void>(tberth_host_unsubscribe, handle(), server, uri);
    }
    Operation<Value> list_prompts(const std::string &server) const {
        return detail::start(tberth_host_list_prompts, handle(), server);
    }
    Operation<Value> get_prompt(const std::string &server, const std::string &name, Json arguments = {}) const {
        return detail::start(tberth_host_get_prompt, handle(), server, name, arguments);
    }
    Operation<Value> complete(const std::string &server, Json request) const {
        return detail::start(tberth_host_complete, handle(), server, request);
    }
};

} // namespace toolberth

#endif // TOOLBERTH_HPP
