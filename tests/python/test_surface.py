"""The package against the core's own lists, and the guide against the package."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import toolberth
from support import ROOT, run_python, stand_in
from toolberth import _native

CLASSES = {"host": "Host", "chat": "Chat", "reply": "Reply"}
RENAMED = {"shutdown": "close"}
# Parameters whose members are keywords in Python.
SPREAD = {"options", "source", "request"}
TESTS = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("test_*.py"))


@pytest.mark.parametrize("prefix", ["", "Async"])
def test_no_method_of_the_core_is_missing_or_untested(prefix):
    for method in _native.methods():
        name = RENAMED.get(method["name"], method["name"])
        member = getattr(getattr(toolberth, prefix + CLASSES[method["object"]]), name)
        assert member.__doc__ and re.search(rf"\.{name}\b", TESTS), name
        if isinstance(member, property):
            assert method["immediate"] and not method["parameters"], name
        else:
            assert set(method["parameters"]) - SPREAD <= set(inspect.signature(member).parameters), name


def test_every_kind_of_error_has_a_class():
    source = (ROOT / "core/src/error.rs").read_text(encoding="utf-8")
    kinds = re.findall(r"^    (\w+),$", re.search(r"enum ErrorKind \{.*?\n\}", source, re.DOTALL)[0], re.MULTILINE)
    assert {getattr(toolberth, f"{kind}Error") for kind in kinds} == set(toolberth.Error.__subclasses__())


def test_every_public_name_exists():
    assert all(inspect.isclass(getattr(toolberth, name)) for name in dir(toolberth))
    assert not hasattr(toolberth, "Nothing")


def test_the_typed_keywords_are_the_cores():
    stub = ast.parse(Path(toolberth.__file__).with_name("_types.pyi").read_text(encoding="utf-8"))
    classes = {node.name: node.body for node in stub.body if isinstance(node, ast.ClassDef)}
    with toolberth.Host() as host:
        for name, use in {
            "HostOptions": toolberth.Host,
            "CallOptions": lambda **keywords: host.call("a", "b", **keywords),
            "ChatOptions": host.chat,
            "ReplyOptions": lambda **keywords: host.chat().reply("a", **keywords),
            "ImportOptions": host.preview_import,
            "CompletionRequest": lambda **keywords: host.complete("a", **keywords),
        }.items():
            with pytest.raises(toolberth.InvalidError) as caught:
                use(nosuch=1)
            known = set(re.findall(r"`(\w+)`", caught.value.cause.split("expected")[1]))
            assert known - {"elicitation", "approver", "path"} == {line.target.id for line in classes[name]}


def test_the_quickstart_runs():
    output = run_python(ROOT / "examples/python/quickstart.py")
    assert "scripted" in output and "notes.txt" in output


GUIDE_SETTING = """
import json, os, types, urllib.request

def create(**request):
    url = os.environ["STAND_IN"] + "/v1/chat/completions"
    return json.load(urllib.request.urlopen(url, json.dumps(request).encode()))

client = types.SimpleNamespace(chat=types.SimpleNamespace(completions=types.SimpleNamespace(create=create)))
model = "scripted"
"""


def test_the_code_of_the_readme_and_the_guide_runs(tmp_path):
    pages = "".join((ROOT / page).read_text(encoding="utf-8") for page in ["README.md", "docs/python.md"])
    blocks = re.findall(r"```python\n(.*?)```", pages, re.DOTALL)
    with stand_in("--call", "get_current_time", '{"timezone": "Asia/Tokyo"}') as url:
        output = run_python("-c", "\n".join([GUIDE_SETTING, *blocks]), cwd=tmp_path, STAND_IN=url, input="y\n")
    for words in ["Europe/Paris", "result: {", "Did you mean `time`?", "Asia/Seoul", "Africa/Lagos", "url.scheme"]:
        assert words in output
