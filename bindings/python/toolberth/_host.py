"""A host's methods, written once. Those marked `waits` block on `Host` and are awaited on `AsyncHost`."""

from __future__ import annotations

from ._native import Handle
from ._object import Desk, Object, form_answer, waits
from ._values import FoundList, ImportReport, Problem, RememberedAnswer, ServerInfo, Status, Tool, ToolCost
from ._view import each

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, Literal

    from typing_extensions import Unpack

    from ._native import ToolResult
    from ._types import (
        AsyncApprover,
        AsyncElicitor,
        CallOptions,
        ChatOptions,
        CompletionRequest,
        Format,
        HostOptions,
        ImportOptions,
        Path,
        Row,
        Servers,
    )
    from ._values import Deny, Progress


class BaseHost(Object):
    def _open(self, elicit: AsyncElicitor | None, options: HostOptions) -> None:
        handle = Handle({"elicitation": elicit is not None, **options})
        super().__init__(handle, Desk(handle, {"form": elicit, "url": elicit}))

    def _open_chat(self, approve: AsyncApprover | None, options: ChatOptions) -> tuple[Handle, Desk]:
        handle: Handle = self._now("chat", options={"approver": approve is not None, **options})
        return handle, self._desk.plus({"approval": approve})

    @waits
    def close(self) -> None:
        """Ends every call and stops every server. It can be repeated, from any thread or task."""
        return self._do("shutdown")

    # Tools

    @waits
    def list_tools(self, server: str, *, refresh: bool = False) -> list[Tool]:
        """A server's tools. If they are known this does not ask again, unless `refresh` is set."""
        return self._later("list_tools", each(Tool), server=server, refresh=refresh)

    @waits
    def call(
        self,
        server: str,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        on_progress: Callable[[Progress], object] | None = None,
        **options: Unpack[CallOptions],
    ) -> ToolResult:
        """Calls a tool, starting its server if need be. Nobody is asked to approve the app's own calls."""
        return self._finish(self._handle.call, (server, tool, arguments, options), None, on_progress)

    @waits
    def arguments_from(self, server: str, tool: str, pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
        """A tool's arguments from a form's or a command line's text, typed by its schema. A list repeats its key."""
        return self._later("arguments_from", server=server, tool=tool, pairs=list(pairs))

    @waits
    def server_info(self, server: str) -> ServerInfo:
        """What the server says about itself, including its instructions. This starts it."""
        return self._later("server_info", ServerInfo, server=server)

    @waits
    def tool_cost(self, server: str, format: Format | None = None) -> ToolCost:
        """What the server's tools add to each request to a model."""
        return self._later("tool_cost", ToolCost, server=server, format=format)

    def answer(self, prompt: int, answer: str | bool | Deny | Mapping[str, Any] | None) -> None:
        """Answers a prompt by its id, from any thread, with what its handler would return."""
        self._now("answer", prompt=prompt, answer=form_answer(answer))

    # Status, and the servers that the app itself supplies

    def status(self) -> Status:
        """The switches, and every server's state."""
        return self._now("status", Status)

    def logs(self, server: str) -> list[str]:
        """The last lines of a server's log, with its secrets masked."""
        return self._now("logs", server=server)

    def set_servers(self, servers: Servers) -> None:
        """Replaces the declared servers. Those that did not change keep running."""
        self._now("set_servers", servers=servers)

    def set_managed_servers(self, servers: Sequence[Row]) -> None:
        """Replaces the servers that come from an account."""
        self._now("set_managed_servers", servers=servers)

    def set_suspended(self, suspended: bool) -> None:
        """Stops everything as the master switch does, without touching the stored switch."""
        self._now("set_suspended", suspended=suspended)

    # Stored settings

    @waits
    def set_enabled(self, enabled: bool) -> None:
        """Sets the master switch. Off ends every connection, process, call and prompt."""
        return self._do("set_enabled", enabled=enabled)

    def servers(self) -> list[dict[str, Any]]:
        """The stored rows, with a marker in place of each secret. Change one and save it again."""
        return self._now("servers")

    def server(self, server: str) -> dict[str, Any]:
        """One stored row, by name or id."""
        return self._now("server", server=server)

    def settings_path(self) -> str | None:
        """The settings file, which need not exist yet. A host without a `home` has none."""
        return self._now("settings_path")

    def preview_name(self, title: str) -> str:
        """The name that a new row with this title would get."""
        return self._now("preview_name", title=title)

    def check_server(self, row: Row) -> list[Problem]:
        """Every problem that the row would have if it were saved."""
        return self._now("check_server", each(Problem), row=row)

    @waits
    def test_server(self, server: str | Row) -> ServerInfo:
        """Connects afresh, lists the tools and disconnects. A row need not be saved."""
        return self._later("test_server", ServerInfo, server=server)

    @waits
    def save_server(self, row: Row) -> dict[str, Any]:
        """Adds a row, or replaces the one with its id. Returns it as it is stored.

        With `"keep_secrets": True` in the row, its secrets follow it to a new address or command.
        """
        return self._later("save_server", row=row)

    @waits
    def set_server_enabled(self, server: str, enabled: bool) -> dict[str, Any]:
        """Switches one stored row on or off. Returns the row."""
        return self._later("set_server_enabled", server=server, enabled=enabled)

    @waits
    def set_trust(self, server: str, trust: Literal["ask", "always", "never"]) -> dict[str, Any]:
        """Sets a stored row's trust. A change, or `ask`, forgets its stored answers. Returns the row."""
        return self._later("set_trust", server=server, trust=trust)

    @waits
    def set_secret(self, server: str, key: str, value: str) -> dict[str, Any]:
        """Sets a stored row's variable, header or other secret. `env.KEY` and `headers.KEY` add one."""
        return self._later("set_secret", server=server, key=key, value=value)

    @waits
    def remove_server(self, server: str) -> None:
        """Removes a stored row with its secrets, sign-in, answers and links."""
        return self._do("remove_server", server=server)

    def assistants(self) -> list[dict[str, Any]]:
        """The stored assistants. One that is mistyped has `problems`."""
        return self._now("assistants")

    @waits
    def save_assistant(self, assistant: Row) -> dict[str, Any]:
        """Adds an assistant, or replaces the one with its id. Returns it as it is stored."""
        return self._later("save_assistant", assistant=assistant)

    @waits
    def remove_assistant(self, id: str) -> None:
        """Removes an assistant and its links."""
        return self._do("remove_assistant", id=id)

    def answers(self) -> list[RememberedAnswer]:
        """The answers `always` and `always_tool` that are on record."""
        return self._now("answers", each(RememberedAnswer))

    @waits
    def revoke_answer(self, server: str) -> None:
        """Forgets a server's stored answers, so that it is asked about again."""
        return self._do("revoke_answer", server=server)

    def export_backup(self) -> dict[str, Any]:
        """The assistants, for a backup. It holds no server, secret or switch."""
        return self._now("export_backup")

    @waits
    def restore_backup(self, backup: Mapping[str, Any]) -> None:
        """Adds or replaces the assistants of a backup."""
        return self._do("restore_backup", backup=backup)

    # Other apps' lists

    @waits
    def find_imports(self, project: Path | None = None) -> list[FoundList]:
        """The server lists of other apps on this machine, including those in the folder `project`."""
        return self._later("find_imports", each(FoundList), project=project)

    @waits
    def preview_import(self, path: Path | None = None, **options: Unpack[ImportOptions]) -> ImportReport:
        """What `import_servers` would do. Nothing is stored."""
        return self._later("preview_import", ImportReport, source={"path": path, **options})

    @waits
    def import_servers(self, path: Path | None = None, **options: Unpack[ImportOptions]) -> ImportReport:
        """Stores the new servers of a file, or of `text`, all or none. Nothing starts."""
        return self._later("import_servers", ImportReport, source={"path": path, **options})

    # Sign-in

    @waits
    def login(self, server: str | Row, *, open_url: Callable[[str], object]) -> None:
        """Signs in, and ends when the browser comes back.

        `open_url` gets the address to open. If it returns a string, that is the address where the browser ended.
        """
        desk = self._desk.plus({"sign_in": lambda prompt: open_url(str(prompt.url))})
        return self._do("login", desk, server=server)

    @waits
    def logout(self, server: str) -> None:
        """Forgets a server's tokens."""
        return self._do("logout", server=server)

    # Resources and prompts, as MCP's JSON

    @waits
    def list_resources(self, server: str) -> list[dict[str, Any]]:
        """All of a server's resources."""
        return self._later("list_resources", server=server)

    @waits
    def list_resource_templates(self, server: str) -> list[dict[str, Any]]:
        """All of a server's resource templates."""
        return self._later("list_resource_templates", server=server)

    @waits
    def read_resource(self, server: str, uri: str) -> dict[str, Any]:
        """An object with the resource's `contents`."""
        return self._later("read_resource", server=server, uri=uri)

    @waits
    def subscribe(self, server: str, uri: str) -> None:
        """Asks for a `resource` event whenever the resource changes."""
        return self._do("subscribe", server=server, uri=uri)

    @waits
    def unsubscribe(self, server: str, uri: str) -> None:
        """Ends a subscription."""
        return self._do("unsubscribe", server=server, uri=uri)

    @waits
    def list_prompts(self, server: str) -> list[dict[str, Any]]:
        """All of a server's prompts."""
        return self._later("list_prompts", server=server)

    @waits
    def get_prompt(self, server: str, name: str, arguments: Mapping[str, str] | None = None) -> dict[str, Any]:
        """An object with the prompt's `messages`."""
        return self._later("get_prompt", server=server, name=name, arguments=arguments)

    @waits
    def complete(self, server: str, **request: Unpack[CompletionRequest]) -> dict[str, Any]:
        """An object whose `completion` has `values` for an `argument` of a `prompt` or a `template`."""
        return self._later("complete", server=server, request=request)
