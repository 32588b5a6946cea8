import gzip
import json
import threading
from collections import Counter
from pathlib import Path

import pytest

from tests.conftest import SAMPLES, analyze, billed, counts, run, run_json
from tests.inputs.test_otlp import BATCHES, BILLED, protobuf
from tests.servers.conftest import calls, findings, stored, stored_bytes
from tools.servers import LOOPBACK, free_port
from tools.simulated import gateway
from tools.simulated.provider import Usage


@pytest.fixture
def few_retries(monkeypatch):
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 2)


def test_a_bucket_gives_what_its_folder_gives(bucket, monkeypatch):
    monkeypatch.setattr("cachelens.reading.scheduling._BATCH_OBJECTS", 9)  # in worker processes
    bucket.put_folder(SAMPLES, "all")
    assert findings(f"{bucket.url}/all/") == findings(SAMPLES)


def test_a_collectors_objects(bucket):
    for number, batch in enumerate(BATCHES):
        data = protobuf(batch) if number % 2 else json.dumps(batch).encode()
        bucket.put(f"otel/year=2026/month=11/logs_{number}.gz", gzip.compress(data))
    assert billed(f"{bucket.url}/otel/") == BILLED


def test_later_runs_fetch_only_new_and_changed_objects(bucket):
    keys = sorted(f"gw/{day}/{number}.json" for day in "ab" for number in range(9))
    bucket.put_calls(*keys, "gw-old/a.json")
    bucket.put("gw/folder/", "")
    assert billed(f"{bucket.url}/gw") == calls(18) and bucket.fetched() == keys
    assert billed(f"{bucket.url}/gw/") == calls(18) and bucket.fetched() == []
    assert billed(f"{bucket.url}/gw/a/3.json") == calls(1) and bucket.fetched() == []
    bucket.put_calls("gw/a/0-late.json")
    bucket.put("gw/b/1.json", bucket.get("gw/b/1.json").replace(b'tokens": 5', b'tokens": 8'))
    bucket.delete("gw/b/2.json"), bucket.fetched()
    report = analyze(f"{bucket.url}/gw")
    assert bucket.fetched() == ["gw/a/0-late.json", "gw/b/1.json"]
    assert counts(report) == (*calls(19)[:4], 5 * 19 + 3)
    assert (report["ingest"]["files"], report["ingest"]["gone_requests"]) == (18, 1)


def test_new_content_shows_within_one_second_and_at_one_size(bucket, monkeypatch):
    from moto.s3.models import FakeKey

    monkeypatch.setattr(FakeKey, "last_modified_ISO8601", "2026-11-02T00:00:00.000Z")
    bucket.put_calls("a")
    billed(bucket.url)
    bucket.put("a", bucket.get("a").replace(b'tokens": 5', b'tokens": 8'))
    assert billed(bucket.url) == (*calls(1)[:4], 8)


def test_odd_keys(bucket):
    keys = ["a b+c%20.json", "[1]*?.json", "é/☃#.json", "x//y", "x", "z" * 400]
    bucket.put_calls(*keys)
    report = analyze(bucket.url)
    assert counts(report) == calls(6) and bucket.fetched() == sorted(keys)


def test_objects_are_fetched_at_once_and_by_their_links(bucket):
    bucket.put_calls(*(f"{number}.json" for number in range(40)))
    together, are_links = threading.Barrier(40, timeout=60), []

    def fault(key, query):
        if key:
            are_links.append("X-Amz-Signature" in query)
            together.wait()

    bucket.fault = fault
    assert billed(bucket.url) == calls(40) and are_links == [True] * 40


def test_a_store_that_refuses_links(bucket):
    bucket.put_calls("a", "b")
    bucket.fault = lambda key, query: "deny" if "X-Amz-Signature" in query else None
    assert billed(bucket.url) == calls(2)


@pytest.mark.parametrize("fault", ["drop", "cut"])
def test_a_dropped_connection_is_retried(bucket, fault):
    bucket.put_calls("a", "b")
    tries = Counter()

    def twice(key, query):
        tries[key] += 1
        return fault if tries[key] <= 2 else None

    bucket.fault = twice
    assert billed(bucket.url) == calls(2) and min(tries.values()) > 2


@pytest.mark.parametrize("fault", ["deny", "drop", "cut"])
def test_an_object_that_keeps_failing_is_named_and_read_by_the_next_run(bucket, few_retries, fault):
    bucket.put_calls("a", "b", "c")
    bucket.fault = lambda key, query: fault if key == "b" else None
    result = run("analyze", bucket.url, "--json")
    assert counts(json.loads(result.stdout)) == calls(2)
    assert f"Not read: {bucket.url}/b: " in result.stderr and "Signature" not in result.output
    bucket.fault = lambda key, query: None
    bucket.fetched()
    assert billed(bucket.url) == calls(3) and bucket.fetched() == ["b"]


def test_a_store_that_goes_down_ends_the_run_which_keeps_its_work(bucket, few_retries, monkeypatch):
    monkeypatch.setattr("cachelens.reading.scheduling._BATCH_OBJECTS", 2)
    monkeypatch.setattr("cachelens.reading.scheduling.worker_count", lambda: 1)
    bucket.put_calls(*"abcdef")
    bucket.fault = lambda key, query: "drop" if key >= "c" else None
    result = run("analyze", bucket.url, "--json")
    assert (result.exit_code, result.stdout) == (1, "") and "cannot fetch" in result.stderr
    assert set(bucket.fetched()) == set("abcd")
    bucket.fault = lambda key, query: None
    assert billed(bucket.url) == calls(6) and bucket.fetched() == list("cdef")


@pytest.mark.parametrize("fault", ["deny", "drop", "cut"])
def test_a_failed_page_of_the_listing_is_not_taken_for_deleted_objects(bucket, few_retries, fault):
    bucket.put_calls(*(f"gw/day/{number}" for number in range(9)))
    billed(bucket.url), bucket.fetched()
    bucket.fault = lambda key, query: fault if "continuation-token" in query else None
    result = run("analyze", bucket.url, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"cannot list {bucket.url}: " in result.stderr
    bucket.fault = lambda key, query: None
    assert analyze(bucket.url)["ingest"]["gone_files"] == 0 and bucket.fetched() == []


def test_an_emptied_prefix_has_its_history_and_a_missing_bucket_is_an_error(bucket):
    bucket.put_calls("gw/a")
    billed(f"{bucket.url}/gw")
    assert f"no billed calls in {bucket.url}/g;" in run("analyze", f"{bucket.url}/g").stderr
    bucket.delete("gw/a")
    assert analyze(f"{bucket.url}/gw")["ingest"]["gone_requests"] == 1
    bucket.client.delete_bucket(Bucket=bucket.name)
    assert "bucket does not exist" in run("analyze", f"{bucket.url}/gw").stderr
    assert "Removed 1 call" in run("forget", bucket.url, "--yes").stdout


def test_no_key_and_no_prompt_is_kept_and_a_miss_is_explained_from_its_objects(bucket, monkeypatch):
    for name, at, system in (("msg_a", 0, "It is noon."), ("msg_b", 20, "It is dusk.")):
        messages = gateway.conversation(f"{system} {'Be brief. ' * 900}", ["Hello"])
        bucket.put(name, json.dumps(gateway.payload(Usage(name, at, write=3000), "s", messages)))
    excerpt = run_json("explain", "msg_b", bucket.url)["excerpt"]
    assert (excerpt["before"][:4], excerpt["after"][:4]) == ("noon", "dusk")
    assert run("analyze", bucket.url).exit_code == 0
    kept = stored_bytes(Path.cwd())
    assert b"Be brief" not in kept and b"dummy" not in kept
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://me:hunter2@{LOOPBACK}:{free_port()}")
    result = run("analyze", bucket.url)
    assert result.exit_code == 1 and "hunter2" not in result.output


def test_a_huge_object_is_read_as_a_huge_file_is(bucket, monkeypatch):
    monkeypatch.setattr("cachelens.reading.scheduling._HUGE_FILE_BYTES", 1)
    monkeypatch.setattr("cachelens.inputs.buckets._SMALL_BYTES", 0)
    bucket.put_folder(SAMPLES / "litellm", "gw")
    assert findings(bucket.url) == findings(SAMPLES / "litellm", db=":memory:")


def test_exports_are_written_there_and_read_back(bucket):
    for key, logs in (("pi.parquet", "pi"), ("codex.PARQUET", "codex"), ("pi.csv", "pi")):
        assert run("export", f"{bucket.url}/team/{key}", SAMPLES / logs).exit_code == 0
    run("export", "pi.csv", SAMPLES / "pi")
    assert bucket.get("team/pi.csv") == Path("pi.csv").read_bytes()
    bucket.delete("team/pi.csv")
    assert billed(f"{bucket.url}/team") == billed(SAMPLES / "pi", SAMPLES / "codex")
    assert stored("SELECT count(*) FROM files WHERE layout = 'parquet'") == [(2,)]


def test_an_export_replaces_only_an_export_that_is_no_source(bucket):
    bucket.put("spend.csv", spend := (SAMPLES / "litellm/spend.csv").read_bytes())
    result = run("export", f"{bucket.url}/spend.csv", SAMPLES / "pi")
    assert f"{bucket.url}/spend.csv is a log" in result.stderr and bucket.get("spend.csv") == spend
    first, second = f"{bucket.url}/a.parquet", f"{bucket.url}/b.parquet"
    for target, logs in ((first, "codex"), (first, "pi"), (second, "codex")):
        assert run("export", target, SAMPLES / logs).exit_code == 0
    assert "stands among the logs" in run("export", first, second).stderr
    assert billed(first) == billed(SAMPLES / "pi")
    result = run("export", "s3://absent/a.csv", SAMPLES / "pi")
    assert result.exit_code == 1 and "cannot write s3://absent/a.csv" in result.stderr


def test_two_stores_with_one_bucket_name_stay_apart_and_a_new_endpoint_keeps_its_history(
    bucket, s3_server, monkeypatch
):
    from tests.servers.s3 import serving

    def billed_at(port):
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{LOOPBACK}:{port}")
        return billed(bucket.url)

    # All of moto's servers in a process show the same buckets.
    with serving() as second, serving() as alias:
        first_port, second._bucket, alias._bucket = s3_server.http.port, bucket, bucket
        bucket.put_calls("a", "b", "c")
        assert billed_at(first_port) == calls(3)
        bucket.delete("a"), bucket.delete("b")
        assert billed_at(alias.http.port) == calls(3)
        bucket.delete("c"), bucket.put_calls("d")
        assert billed_at(second.http.port) == calls(1)
        bucket.delete("d")
        assert billed_at(first_port) == calls(3)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{LOOPBACK}:{second.http.port}")
        assert "Removed 1 call " in run("forget", bucket.url, "--yes").stdout
        assert billed_at(alias.http.port) == calls(3)
