"""What buckets add to the contract: cost, the cache, gzip, and being out of reach."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from answers import cache_folder, empty_cache
from api_client import get
from built_traces import tiny_profile
from capturing import files_under
from waiting import wait_until


def test_a_real_capture_reads_the_same_from_a_bucket(report_of, bucket, demo):
    for file in demo.log_directory.rglob("*.xplane.pb"):
        bucket.put(str(file.relative_to(demo.log_directory)), file.read_bytes())
    scheme, rest = bucket.url.split(":")
    remote, local = (report_of(path) for path in (f"{scheme.upper()}:{rest}/", demo.log_directory))
    assert remote.pop("location").startswith(bucket.url)
    del local["location"]
    assert remote == local


@pytest.mark.parametrize("random_bytes", [0, 9_000_000])
def test_an_object_stored_as_gzip_is_unpacked(report_of, bucket, random_bytes):
    name = os.urandom(random_bytes).hex().encode()
    bucket.put_gzipped("s/h.xplane.pb", tiny_profile(7, name=name))
    assert report_of(bucket.url)["events"] == 7


def test_an_unchanged_object_is_downloaded_once_by_all_processes(fleetprof, bucket, relay):
    for host in "abc":
        bucket.put(f"s/{host}.xplane.pb", tiny_profile(1))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: fleetprof("report", bucket.url), range(4)))
    assert len(relay.downloads()) == 3

    bucket.put("s/b.xplane.pb", tiny_profile(2))
    fleetprof("report", bucket.url)
    assert len(relay.downloads()) == 4


def test_the_cache_keeps_to_its_cap_and_may_be_deleted(fleetprof, bucket, monkeypatch):
    monkeypatch.setenv("FLEETPROF_CACHE_GB", "0.0025")
    for index in range(6):
        bucket.put(f"s/h{index}.xplane.pb", tiny_profile(1, padding=1_000_000))
    first = fleetprof("report", bucket.url).stdout
    assert 2_000_000 < sum(file.stat().st_size for file in files_under(cache_folder())) <= 2_500_000
    empty_cache()
    assert fleetprof("report", bucket.url).stdout == first


@pytest.mark.extended
def test_pages_share_one_listing_and_none_means_no_requests(serve, bucket, relay):
    bucket.put("s/h.xplane.pb", tiny_profile(1))
    url = serve(bucket.url)
    relay.requests.clear()
    started = time.monotonic()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: get(url, "sessions"), range(64)))
    assert len(relay.downloads()) == 1  # For the session's time.
    assert 1 <= len(relay.requests) - 1 <= 1 + (time.monotonic() - started) // 3

    relay.requests.clear()
    time.sleep(4)
    assert relay.requests == []


@pytest.mark.extended
def test_a_viewer_that_loses_its_bucket_serves_what_it_has(serve, bucket, relay):
    bucket.put("s/h.xplane.pb", tiny_profile(5))
    url = serve(bucket.url)
    assert get(url, "report", session="s")["events"] == 5

    relay.cut = True
    wait_until(lambda: get(url, "status")["error"])
    status = get(url, "status")
    assert "unreachable" in status["error"]
    assert status["age_seconds"] > 3
    assert get(url, "report", session="s")["events"] == 5
    assert get(url, "timeline/tracks", session="s")["problems"] == []


@pytest.mark.parametrize("command", ["sessions", "report", "serve"])
def test_could_not_look_is_never_nothing_here(fleetprof, bucket, relay, command, monkeypatch):
    assert "no such bucket" in fleetprof(command, f"{bucket.url}-typo/logs", status=1).stderr
    monkeypatch.setenv("FLEETPROF_RETRY_SECONDS", "0")
    relay.cut = True
    assert "unreachable" in fleetprof(command, bucket.url, status=1).stderr


@pytest.mark.parametrize("url", ["hdfs://namenode/logs", "az://container/logs"])
def test_other_schemes_are_refused_with_a_way_round(fleetprof, url):
    assert "Mount it" in fleetprof("sessions", url, status=2).stderr
