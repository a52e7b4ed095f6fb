"""The manual's examples run, and its reference matches the code."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import msgframe as mf

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:python|console)")], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, cli):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for block in blocks(page, "console"):
        for line in re.findall(r"^\$ msgframe (.*)", block.replace("\\\n", ""), re.MULTILINE):
            done = cli(*shlex.split(line, comments=True), cwd=tmp_path)
            assert done.returncode == ("--fail-on-regression" in line), f"{line}\n{done.stderr}"
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("frame", ["conversations", "messages", "tool_calls", "tool_results", "problems"])
def test_every_column_is_documented(frame):
    section = (ROOT / "docs" / "frames.md").read_text().split(f"### {frame}\n")[1].split("###")[0]
    schema = getattr(mf.from_messages([]), frame).schema
    assert re.findall(r"^\| `(\w+)` \| (\w+)", section, re.MULTILINE) == [
        (name, dtype.base_type().__name__) for name, dtype in schema.items()
    ]


def test_every_subcommand_is_documented(cli):
    listed = re.findall(r"^  ([a-z][a-z-]*) ", cli("--help").stdout.split("Commands:")[1], re.MULTILINE)
    assert (
        re.findall(r"^\| `([a-z][a-z-]*)[ `]", (ROOT / "docs" / "command-line.md").read_text(), re.MULTILINE)
        == listed
    )
