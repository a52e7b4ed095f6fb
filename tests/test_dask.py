"""A real Dask cluster, on loopback."""

import os

import pytest
from chat import exchange, frames
from distributed import Client, LocalCluster

import msgframe as mf

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_the_command_line_ingests_on_a_cluster(client, cli, examples, tmp_path):
    done = cli("ingest", examples, "--store", tmp_path / "store", "--scheduler", client.scheduler.address)
    assert done.returncode == 0, done.stderr
    assert frames(mf.read(tmp_path / "store")) == frames(mf.read(examples))


def test_a_worker_killed_mid_run_loses_nothing(client, jsonl, tmp_path, monkeypatch):
    monkeypatch.setattr("msgframe.formats.registry._registered", {})
    marker = tmp_path / "killed"

    @mf.register_format
    class Fatal(mf.Format):
        name = "fatal"

        def owns(self, record):
            if record.get("id") == 25 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), 9)
            return False

    path = jsonl([{"id": number, "messages": exchange()} for number in range(50)])
    stored = mf.ingest(path, tmp_path / "store", executor=client.get_executor(pure=False), shard_bytes=2000)
    assert marker.exists()
    assert frames(stored) == frames(mf.read(path))
