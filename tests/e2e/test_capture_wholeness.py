"""A capture that exits 0 holds all of its window, and every tracer that was asked for."""

import json

import pytest
from api_client import post, watch_capture
from capturing import files_under, uploading_profiler

from tools.jobs import running_job


@pytest.mark.extended
def test_continuous_profiling_does_not_cost_the_start_of_the_window(fleetprof, jax, tmp_path):
    flags = ["-n", jax[0].address, "-d5s", "--option", "enable_continuous_profiling=true"]
    done = fleetprof("capture", "-l", tmp_path, *flags)
    sql = "select max(end_ms) - min(start_ms) as span from events"
    (row,) = json.loads(fleetprof("query", tmp_path, sql, "--json").stdout)
    assert row["span"] > 4500
    assert "enable_continuous_profiling is not passed on" in done.stderr


@pytest.mark.jax
def test_a_device_tracer_that_does_not_start_fails_its_host(fleetprof, serve, tmp_path):
    with running_job("jax_broken_tracer", [0.02]) as (worker,):
        command = ["capture", "-l", tmp_path, "-n", worker.address, "--json"]
        (host,) = json.loads(fleetprof(*command, "-d5s", status=1).stdout)["hosts"]
        assert host["status"] == "tracer failed"
        assert "Another profile session running" in host["message"]
        assert files_under(tmp_path) == []

        url = serve(tmp_path)
        started = post(url, "capture", {"hosts": worker.address, "duration_ms": 5000})
        (in_viewer,) = watch_capture(url, started)["hosts"]
        assert (in_viewer["status"], in_viewer["message"]) == (host["status"], host["message"])

        assert "--device-tracer-level 0" in host["remedy"]
        fleetprof(*command, "-d300", "--device-tracer-level=0")


@pytest.mark.tensorflow
def test_a_trace_with_a_recorded_error_is_kept_and_is_no_success(fleetprof, gcs):
    with uploading_profiler("no-device") as address:
        done = fleetprof("capture", "-l", gcs.url, "-n", address, "-d50", "--json", status=3)
    (host,) = json.loads(done.stdout)["hosts"]
    assert host["status"] == "incomplete"
    assert "libcupti" in host["message"]
    assert host["bytes"] == len(gcs.get(host["file"].removeprefix(f"{gcs.url}/")))
