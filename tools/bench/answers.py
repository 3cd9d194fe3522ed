"""Whether fleetprof and a peer give the same answers."""

import gzip
import json
import math
from typing import Any

from tools.bench.viewers import Question

TOLERANCE = 0.001
COMPARED_OPS = 100


def rows_of(table: dict[str, Any]) -> list[dict[str, Any]]:
    names = [column["id"] for column in table["cols"]]
    cells = ([cell and cell.get("v") for cell in row["c"]] for row in table.get("rows", []))
    return [dict(zip(names, values, strict=False)) for values in cells]


def compare_steps(ours: dict[str, Any], theirs: list[Any]) -> dict[str, bool]:
    their_ms = float(theirs[1]["p"].get("steptime_ms_average", 0))
    if ours["steps"]["inferred"] or their_ms == 0:
        return {}
    # Their step is a marker's length on a CPU and lasts until the next on a GPU. They round it.
    lengths = (ours["steps"]["mean_ms"], ours["steps"]["period_ms"])
    return {"step": any(math.isclose(ms, their_ms, rel_tol=0.03, abs_tol=0.05) for ms in lengths)}


def compare_ops(ours: dict[str, Any], theirs: Any) -> dict[str, bool]:
    """The self times of their costliest ops."""
    if isinstance(theirs, dict):
        their_us = {
            (str(row["program_id"]), row["hlo_op_name"]): row["total_self_time"]
            for row in rows_of(theirs)
        }
        our_us = {(row["program_id"], row["op"]): row["self_us"] for row in ours["rows"]}
    else:
        their_us = {
            (row["host_or_device"].lower(), row["operation"]): row["total_self_time"]
            for row in rows_of(theirs[0])
            if row["type"] not in ("IDLE", "Unknown")
        }
        our_us = {(row["place"], row["name"]): row["self_us"] for row in ours["rows"]}
    costliest = sorted(their_us, key=their_us.__getitem__, reverse=True)[:COMPARED_OPS]
    return {
        op[1]: math.isclose(our_us.get(op, 0), their_us[op], rel_tol=TOLERANCE) for op in costliest
    }


def compare(question: Question, ours: bytes, theirs: bytes) -> dict[str, bool]:
    """For each figure that both give, whether it agrees. Pictures have no figures."""
    if question == "timeline":
        return {}
    compare_answers = compare_steps if question == "summary" else compare_ops
    if theirs.startswith(b"\x1f\x8b"):
        theirs = gzip.decompress(theirs)
    return compare_answers(json.loads(ours), json.loads(theirs))
