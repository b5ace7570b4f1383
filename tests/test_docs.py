"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from truthsift.pipeline import Event, load

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


@pytest.fixture
def demo(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/demo", tmp_path / "demo"))


def test_the_workflow(demo):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = ["bash", "-euc", blocks("docs/workflow.md", "bash")]
    done = subprocess.run(script, env=os.environ | path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "false: checked by the analyst" in done.stdout
    assert "Flipped verdicts" in done.stdout
    assert load("noon").has("timeline")
    assert load("to-share").sources.source.str.startswith("account-").all()
    assert len(list(Path("both").glob("*/report.html"))) == 2


def test_the_api(demo, capsys):
    exec(blocks("docs/api.md", "python"), {})
    assert "\nfalse " in capsys.readouterr().out


def test_every_key_of_the_event_file_is_described():
    described = set(re.findall(r"`\[*(\w+)\]*`", (ROOT / "docs/event-file.md").read_text()))
    assert set(Event.__struct_fields__) <= described


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
