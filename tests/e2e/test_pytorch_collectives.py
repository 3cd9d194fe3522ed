"""NCCL's groups, peers and calls in traces whose every time is planted."""

import pytest
from kineto_writer import Rank

GROUPS = [[0, 1, 2, 3], [0, 1], [2, 3], [0, 2], [1, 3]]


def test_groups_that_end_together_are_told_apart_by_their_ranks(tmp_path, report_of, table, rng):
    late, clocks = rng.randrange(4), [0, *(rng.randrange(-40_000, 40_000) for _ in range(3))]
    for number in range(4):
        rank = Rank(number, 4, GROUPS, clocks[number])
        for step in range(6):
            at = 10_000 * step
            rank.annotate(f"ProfilerStep#{step}", at, 10_000)
            arrives = at + (5000 if number == late else 2000)
            rank.launch(at, ("forward", at + 10, arrives - at - 10))
            for turn, group in enumerate((1 + number // 2, 3 + number % 2)):
                start = arrives if turn == 0 else at + 6000
                rank.collective(
                    "allreduce",
                    at + 100 + 20 * turn,
                    start,
                    at + 5500 + 1000 * turn,
                    GROUPS[group],
                    group,
                )
        rank.save(tmp_path)
    report = report_of(tmp_path)
    assert [host["clock_offset_ms"] for host in report["hosts"]] == pytest.approx(
        [us / 1000 for us in clocks]
    )
    waits = [3 * (number != late and number // 2 == late // 2) for number in range(4)]
    assert [host["collective_wait_ms"] for host in report["hosts"]] == pytest.approx(waits)
    groups = {
        row["name"]: (row["source"], row["present"], row["bytes"])
        for row in table(tmp_path, "process_groups")
    }
    assert groups == {f"group {n} {GROUPS[n]}": ("stated", 2, 6 * 2000) for n in range(1, 5)}


@pytest.mark.parametrize("states_sequence", [False, True])
def test_calls_are_matched_by_their_order_where_their_ends_would_mislead(
    states_sequence, tmp_path, table
):
    """Rank 1's capture begins a step later, and it leaves each broadcast after the next began."""
    for number in range(2):
        rank = Rank(number, 2, [[0, 1]])
        for step in range(number, 5):
            at = 10_000 * step
            if not states_sequence:
                rank.annotate(f"ProfilerStep#{step}", at, 10_000)
            rank.launch(at, ("forward", at + 10, 500))
            for call in range(3):
                start = at + 1000 + 100 * call + 90 * number
                more = {"Seq": 3 * step + call} if states_sequence else {}
                rank.collective("broadcast", at + 20 + 20 * call, start, start + 95, [0, 1], **more)
            rank.collective(
                "allreduce",
                at + 100,
                at + 2000,
                at + 2500,
                [0, 1],
                **({"Seq": step} if states_sequence else {}),
            )
        rank.save(tmp_path)
    (row,) = (row for row in table(tmp_path, "collectives") if row["kind"] == "broadcast")
    assert (row["count"], row["matched"], row["last"]) == (27, 24, "rank1 GPU:0")
    assert row["waiting_ms"] == pytest.approx(12 * 0.09)


@pytest.mark.parametrize("clock_us", [0, 30_000])
@pytest.mark.parametrize("peer_is_global", [False, True])
def test_a_pipeline_has_its_peers_and_a_clock_from_its_messages(
    clock_us, peer_is_global, tmp_path, report_of, table
):
    stages = [1, 3]
    for stage, number in enumerate(stages):
        rank = Rank(number, 4, [[0, 1, 2, 3], stages], clock_us * stage)
        for step in range(4):
            at = 10_000 * step
            rank.annotate(f"ProfilerStep#{step}", at, 10_000)
            rank.launch(at, ("layers", at + 10 + 4000 * stage, 3000))
            for turn, sent in enumerate((at + 3500, at + 8000)):
                sends = turn == stage
                key = "Dst Rank" if sends else "Src Rank"
                peer = {key: stages[1 - stage]} if peer_is_global else {"Rank": 1 - stage}
                start, end = (sent, sent + 20) if sends else (sent - 900, sent + 100)
                rank.collective(
                    "send" if sends else "recv",
                    at + 20 + 20 * turn,
                    start,
                    end,
                    stages,
                    1,
                    Seq=0,
                    **peer,
                )
        rank.save(tmp_path)
    report = report_of(tmp_path)
    assert report["missing_devices"] == 2
    assert "lacks 2 of the job's 4 ranks" in report["finding"]
    second = report["hosts"][1]
    assert (second["clock_offset_ms"], second["clock_uncertainty_ms"]) == pytest.approx(
        (clock_us / 1000, 0.101)
    )
    rows = {
        row["group"]: (row["matched"], row["waiting_ms"], row["last"])
        for row in table(tmp_path, "collectives")
    }
    assert rows == {
        "group 1 [1, 3], 1 to 3": (8, pytest.approx(3.6), "rank1 GPU:0"),
        "group 1 [1, 3], 3 to 1": (8, pytest.approx(3.6), "rank3 GPU:0"),
    }


def test_a_list_of_ranks_that_is_cut_short_is_taken_from_the_header(tmp_path, table):
    ranks = list(range(0, 128, 2))
    rank = Rank(0, 128, [ranks])
    rank.collective(
        "_allgather_base",
        0,
        20,
        90,
        ranks,
        **{"Process Group Ranks": "[0, 2, ..., 126]", "Out msg nelems": 64_000},
    )
    (row,) = table(rank.save(tmp_path), "collectives")
    assert (row["group"], row["kind"], row["bytes"]) == (
        "group 0 [0-126 by 2]",
        "all-gather",
        128_000,
    )


def test_communication_is_told_by_its_kernel_on_any_stream(tmp_path, table):
    kinds = {
        "void rcclGenericKernel<2, false>(ncclDevComm*)": None,
        "void vllm::cross_device_reduce_1stage<half, 8>(RankData*)": "all-reduce",
        "void deep_ep::internode::dispatch<false, 4>(int4*)": "all-to-all",
        "void (anonymous namespace)::two_shot_all_reduce_kernel<float>(float*)": "all-reduce",
    }
    others = [
        "triton_poi_fused_all_reduce_add_0",
        "void at::native::reduce_kernel<512, AllReduceOp>(X)",
        "void vectorized_gather_kernel<16>(char*)",
    ]
    rank = Rank()
    for index, name in enumerate([*kinds, *others]):
        rank.launch(100 * index, (name, 100 * index + 10, 80 - index))
    assert [row["kind"] for row in table(rank.save(tmp_path), "collectives")] == list(
        kinds.values()
    )
