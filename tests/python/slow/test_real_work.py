"""A model's work on the real filesystem, memory and git servers: in order, and without leaking or losing a key."""

import json
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import NODE_BIN, PATIENCE, VENV_BIN, assistant_turn, until
from toolberth import Host

ROUNDS = 200
FILES = ["a.txt", "b.txt"]
MASK = "[credential-hidden-by-toolberth]"


class Workspace:
    """A repository and a memory file, with a host of their own."""

    def __init__(self, folder):
        self.repository, self.memory = folder / "repository", folder / "memory.jsonl"
        self.repository.mkdir(parents=True)
        for name in FILES:
            (self.repository / name).write_text("END\n")
        self.git("init", "--quiet")
        self.git("config", "user.name", "test")
        self.git("config", "user.email", "test@example.com")
        self.git("add", ".")
        self.git("commit", "--quiet", "--message", "start")
        servers = {
            "files": {"command": NODE_BIN / "mcp-server-filesystem", "args": [self.repository]},
            "memory": {"command": NODE_BIN / "mcp-server-memory", "env": {"MEMORY_FILE_PATH": self.memory}},
            "git": {"command": VENV_BIN / "mcp-server-git"},
        }
        self.host = Host(servers={name: {**row, "trust": "always"} for name, row in servers.items()}, warm_timeout=120)

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.repository, check=True, capture_output=True).stdout

    def placed(self, arguments):
        return json.loads(json.dumps(arguments).replace("ROOT", str(self.repository)))

    def state(self):
        files = [(self.repository / name).read_text() for name in FILES]
        return files, self.memory.read_text(), self.git("log", "--format=%T %s"), self.git("write-tree")


def random_round(chance, number):
    """Calls whose outcome depends on their order, within a server and across servers."""
    calls = []
    for place in range(chance.randint(2, 6)):
        mark, name = f"{number}.{place}", chance.choice(FILES)
        path, entity = f"ROOT/{name}", f"entity {chance.randrange(20)}"
        edit = ("files", "edit_file", {"path": path, "edits": [{"oldText": "END", "newText": f"{mark}\nEND"}]})
        entities = [{"name": entity, "entityType": "thing", "observations": [mark]}]
        choices = [
            edit,
            edit,
            ("files", "write_file", {"path": path, "content": f"{mark}\nEND\n"}),
            ("files", "read_text_file", {"path": path}),
            ("files", "read_text_file", {"path": path}),
            ("memory", "create_entities", {"entities": entities}),
            ("memory", "add_observations", {"observations": [{"entityName": entity, "contents": [mark]}]}),
            ("memory", "delete_entities", {"entityNames": [entity]}),
            ("memory", "open_nodes", {"names": [entity]}),
            ("git", "git_add", {"repo_path": "ROOT", "files": [name]}),
            ("git", "git_commit", {"repo_path": "ROOT", "message": mark}),
            ("git", "git_diff_staged", {"repo_path": "ROOT"}),
        ]
        calls.append(chance.choice(choices))
    return calls


def as_one_answer(chat, calls):
    reply = chat.reply("go")
    reply.run(assistant_turn(*calls))
    return [reply.result(record.id) for record in reply.records]


def from_threads(chat, calls):
    """Each thread makes its call as soon as the one before has arrived, without waiting for its end."""
    chat.tools()
    before = len(chat.records)
    with ThreadPoolExecutor(len(calls)) as pool:
        futures = []
        for name, arguments in calls:
            futures.append(pool.submit(chat.call_tool, name, arguments))
            while len(chat.records) < before + len(futures):
                threading.Event().wait(0)
        return [future.result(PATIENCE) for future in futures]


def test_mixed_rounds_end_as_the_same_calls_made_one_at_a_time(tmp_path):
    chance, ordered, serial = random.Random(13), Workspace(tmp_path / "ordered"), Workspace(tmp_path / "serial")
    with ordered.host, serial.host:
        for number in range(ROUNDS):
            calls, chat = random_round(chance, number), ordered.host.chat(format="openai", mode="auto")
            made = [(f"{server}__{tool}", ordered.placed(arguments)) for server, tool, arguments in calls]
            results = (from_threads if number % 2 else as_one_answer)(chat, made)
            for (server, tool, arguments), result in zip(calls, results, strict=True):
                expected = serial.host.call(server, tool, serial.placed(arguments))
                assert result.is_error == expected.is_error, (number, tool)
                # What a read saw shows its place in the order. `call_tool` adds the structured part after it.
                if tool in ("read_text_file", "open_nodes", "git_diff_staged"):
                    assert result.text.startswith(expected.text), (number, tool)
        assert ordered.state() == serial.state()
        assert ordered.git("log", "--oneline").count(b"\n") > 10


def test_no_edit_and_no_entity_of_one_answer_is_lost(tmp_path):
    workspace = Workspace(tmp_path)
    path = str(workspace.repository / "a.txt")
    edits = [("files__edit_file", {"path": path, "edits": [{"oldText": "END", "newText": f"{n} END"}]}) for n in (1, 2)]
    entities = [{"name": f"entity {number}", "entityType": "thing", "observations": []} for number in range(30)]
    with workspace.host as host:
        creations = [("memory__create_entities", {"entities": [entity]}) for entity in entities]
        as_one_answer(host.chat(format="openai", mode="auto"), edits + creations)
        assert len(host.call("memory", "read_graph").structured["entities"]) == 30
    assert workspace.state()[0][0] == "1 2 END\n"


def test_ten_calls_to_one_read_only_tool_run_at_once():
    with Host(
        servers={"all": {"command": NODE_BIN / "mcp-server-everything", "trust": "always"}}, warm_timeout=120
    ) as host:
        reply = host.chat(format="openai", mode="auto").reply("go")
        slow = assistant_turn(*[("all__trigger-long-running-operation", {"duration": 100, "steps": 1000})] * 10)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(reply.run, slow)
            until(lambda: sum(record.state == "running" and bool(record.progress) for record in reply.records) == 10)
            reply.cancel()
            running.result(PATIENCE)


def test_a_yes_to_one_tool_does_not_let_another_write(tmp_path):
    asked, answers = [], iter(["chat_tool", "deny"])
    with Host(
        servers={"files": {"command": NODE_BIN / "mcp-server-filesystem", "args": [tmp_path]}}, warm_timeout=120
    ) as host:
        chat = host.chat(
            format="openai", mode="auto", approve=lambda prompt: asked.append(prompt.tool) or next(answers)
        )
        listing = ("files__list_directory", {"path": str(tmp_path)})
        as_one_answer(chat, [listing, listing, ("files__write_file", {"path": str(tmp_path / "new"), "content": ""})])
    assert asked == ["list_directory", "write_file"] and not (tmp_path / "new").exists()


@pytest.fixture
def with_a_key(tmp_path):
    variables = {"API_KEY": "PLANTED-key-1", "DATABASE_URL": "postgres://app:PLANTED%40pw@db/shop", "TABLE": "orders"}
    servers = {
        "all": {"command": NODE_BIN / "mcp-server-everything", "env": variables},
        "files": {"command": NODE_BIN / "mcp-server-filesystem", "args": [tmp_path]},
    }
    with Host(servers=servers, warm_timeout=120) as host:
        yield host.chat(format="openai", mode="auto", pin_tools=True, approve=lambda prompt: True)


def told(chat, name, **arguments):
    return chat.reply("go").run(assistant_turn((name, arguments)))[1]["content"]


def test_a_tool_that_returns_its_environment_leaks_no_credential(with_a_key):
    environment = json.loads(told(with_a_key, "all__get-env"))
    assert (environment["API_KEY"], environment["TABLE"]) == (MASK, "orders")
    assert environment["DATABASE_URL"] == f"postgres://app:{MASK}@db/shop"
    assert "PLANTED" not in json.dumps(with_a_key.state())


def test_a_model_that_writes_a_file_back_does_not_destroy_its_key(with_a_key, tmp_path):
    file = tmp_path / ".env"
    file.write_text("API_KEY=PLANTED-key-1\nDEBUG=0\n")
    read = told(with_a_key, "files__read_text_file", path=str(file))
    assert read == f"API_KEY={MASK}\nDEBUG=0\n"
    assert "Edit around it" in told(with_a_key, "files__write_file", path=str(file), content=read.replace("=0", "=1"))
    edited = told(with_a_key, "files__edit_file", path=str(file), edits=[{"oldText": "DEBUG=0", "newText": "DEBUG=1"}])
    assert file.read_text() == "API_KEY=PLANTED-key-1\nDEBUG=1\n" and "PLANTED" not in edited
