import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_logs():
    """The folder of real logs that lies beside the checkout."""
    folder = ROOT.parent / "shared" / "logs"
    if not folder.is_dir():
        pytest.skip("../shared/logs is not here")
    return folder


@pytest.fixture(scope="session")
def airline(shared_logs):
    return shared_logs / "openai_chat" / "tau-bench" / "gpt-4o-airline.json"


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples" / "logs"


@pytest.fixture
def jsonl(tmp_path):
    """Write records as JSON Lines, and return the path."""

    def write(records, name="log.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


@pytest.fixture(scope="session")
def cli():
    """Run the command line in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "msgframe", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)

    return run
