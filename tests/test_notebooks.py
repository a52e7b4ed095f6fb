import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
SHOWN = {
    "tour": ["Failed calls", "search_catalog", "gpt-4o-mini"],
    "why-it-fails": ["carrier timeout", "I would like a refund"],
    "compare-runs": ["error_rate", "I would like a refund", "report.html"],
}


@pytest.fixture
def execute(examples, tmp_path, monkeypatch):
    """Run a notebook in a folder beside a copy of examples/, and return its outputs."""
    shutil.copytree(examples, tmp_path / "examples" / "logs")
    folder = tmp_path / "notebooks"
    folder.mkdir()
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))

    def run(notebook, client=NotebookClient):
        client(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
        return [output for cell in notebook.cells for output in cell.get("outputs", [])]

    return run


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_clean_and_runs(path, execute):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    outputs = execute(notebook)
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = "".join(str(form) for output in outputs for form in output.get("data", {}).values())
    assert [words for words in ["<svg", *SHOWN[path.stem]] if words not in shown] == []


def test_a_slow_read_shows_progress_and_then_clears_it(execute):
    code = """
import time
from concurrent.futures import ThreadPoolExecutor

import msgframe as mf


class Slow(ThreadPoolExecutor):
    def submit(self, *arguments, **options):
        time.sleep(0.3)
        return super().submit(*arguments, **options)


with Slow(1) as slow:
    logs = mf.read("../examples/logs", executor=slow, shard_bytes=150_000)
"""
    updates = []

    class Watching(NotebookClient):
        def process_message(self, message, cell, cell_index):
            if message["msg_type"] == "update_display_data":
                updates.append(message["content"]["data"])
            return super().process_message(message, cell, cell_index)

    execute(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), Watching)
    assert "<progress" in updates[0]["text/html"]
    assert updates[-1] == {"text/plain": ""}
