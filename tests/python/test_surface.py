"""The package's names, and the guide against the package."""

import inspect
import re

import toolberth
from support import ROOT, run_python, stand_in


def test_every_public_name_exists():
    assert all(inspect.isclass(getattr(toolberth, name)) for name in dir(toolberth))
    assert not hasattr(toolberth, "Nothing")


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
