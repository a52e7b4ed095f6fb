"""A real S3 server, on loopback."""

import gzip
import json
import os

import pytest
from chat import exchange
from moto.server import ThreadedMotoServer
from pyarrow.fs import S3FileSystem

import msgframe as mf

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


def lines(*names):
    return "".join(json.dumps({"id": name, "messages": exchange()}) + "\n" for name in names).encode()


@pytest.fixture(scope="module")
def put():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    with pytest.MonkeyPatch.context() as patch:
        settings = {"ENDPOINT_URL": endpoint, "REGION": "us-east-1", "DEFAULT_REGION": "us-east-1"}
        settings |= {"ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy", "EC2_METADATA_DISABLED": "true"}
        for name, value in settings.items():
            patch.setenv(f"AWS_{name}", value)
        s3 = S3FileSystem(endpoint_override=endpoint, region="us-east-1", allow_bucket_creation=True)
        s3.create_dir("bucket")

        def put(key, data):
            with s3.open_output_stream(f"bucket/{key}", compression=None) as stream:
                stream.write(data)

        yield put
    server.stop()


def test_files_folders_and_globs(put):
    put("read/a 100%.jsonl", lines("a", "b", "c"))
    put("read/deep/b.jsonl.gz", gzip.compress(lines("d")))
    assert list(mf.read("s3://bucket/read/", workers=2, shard_bytes=500, strict=True)) == ["a", "b", "c", "d"]
    assert list(mf.read("s3://bucket/read/*.jsonl")) == ["a", "b", "c"]
    assert list(mf.read("s3://bucket/read/deep/b.jsonl.gz")) == ["d"]
    with pytest.raises(mf.SourceError):
        mf.read("s3://bucket/nothing")


def test_ingest_follows_a_bucket_and_keeps_no_keys(put, tmp_path):
    url = f"s3://dummy:secret@bucket/grow?endpoint_override={os.environ['AWS_ENDPOINT_URL']}&region=us-east-1"
    put("grow/a.jsonl", lines("a"))
    mf.ingest(url, tmp_path)
    put("grow/a.jsonl", lines("a", "b"))
    assert mf.ingest(url, tmp_path).conversations.select("conversation_id", "source").rows() == [
        ("a", "s3://bucket/grow/a.jsonl"),
        ("b", "s3://bucket/grow/a.jsonl"),
    ]
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*.json"))
