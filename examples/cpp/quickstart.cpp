// Calls a real server's tool, then runs a model's call to it. The model's turn is scripted.
// Run it inside a git repository, with `mcp-server-git` on the PATH.
//
//     c++ -std=c++17 quickstart.cpp $(pkg-config --cflags --libs toolberth) -o quickstart

#include <iostream>

#include <toolberth.hpp>

// What a provider might answer, given reply.user_message() and reply.request().
constexpr toolberth::Json model_response = R"({"choices": [{"message": {"role": "assistant", "tool_calls": [
    {"id": "1", "type": "function", "function": {"name": "git__git_log", "arguments": "{\"repo_path\": \".\"}"}}]}}]})";

int main() try {
    toolberth::Host host(R"({"servers": {"git": {"command": "mcp-server-git"}}})");
    std::cout << host.call("git", "git_status", R"({"repo_path": "."})").wait().text() << '\n';

    toolberth::Handlers handlers;
    handlers.on_prompt = [](const toolberth::Value &prompt) {
        std::cout << "Allowing " << prompt["tool"].json() << " this once\n";
        return std::string(toolberth::answer::once);
    };
    toolberth::Chat chat = host.chat(R"({"format": "openai", "servers": ["git"], "approver": true})");
    toolberth::Reply reply = chat.reply("What changed?").wait();
    toolberth::Value messages = reply.run(model_response).wait(handlers);
    std::cout << "To send to the model next: " << messages.json() << '\n';
} catch (const toolberth::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
