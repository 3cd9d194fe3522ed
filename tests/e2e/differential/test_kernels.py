import pytest
from comparison import assert_agree
from oracle import rows_of
from samples import SHARED_GPU


@pytest.mark.parametrize("name", [*SHARED_GPU, "built-nccl"])
def test_kernels_agree_with_xprof(table, xprof, sample, name):
    assert_agree(
        table(sample(name), "kernels"),
        rows_of(xprof(sample(name), "kernel_stats")),
        keys={"name": "kernel_name", "grid": "grid_dim", "block": "block_dim"},
        equal={"count": "occurrences"},
        close={"total_us": "total_duration_us"},
    )
