// Signs in to the address that it is given, with curl as the browser.

#include <cstdlib>
#include <iostream>
#include <toolberth.hpp>

using namespace toolberth;

int main(int, char **arguments) {
    Host host(R"({"servers": {"notes": {"url": ")" + std::string(arguments[1]) + R"("}}})");
    try {
        host.login("notes").wait({[](const Value &) -> std::string { throw std::domain_error("no browser"); }});
    } catch (const std::domain_error &error) {
        std::cout << error.what() << '\n';
    }
    host.login("notes").wait({[](const Value &prompt) {
        setenv("ADDRESS", prompt["url"].text().c_str(), 1);
        bool opened = std::system(R"(curl --silent --location --noproxy '*' --output /dev/null "$ADDRESS")") == 0;
        return std::string(opened ? answer::accept : answer::decline);
    }});
    std::cout << host.call("notes", "scopes").wait().text() << '\n';
}
