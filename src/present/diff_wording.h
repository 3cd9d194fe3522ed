// A comparison in words and tables.
#pragma once

#include "analysis/diff/comparison.h"
#include "table/table.h"

namespace fleetprof {

// "slower", "faster", "within noise" or "noise unknown".
std::string_view NameOf(Verdict verdict);
std::string_view NameOf(OpPair::Match match);

// "+1.20 ms", "-850 ns" or "0 ms".
std::string SignedMilliseconds(double ms);

// A sentence on whether B is slower.
std::string HeadlineOf(const Comparison& comparison);
// A sentence each on the part, op, span and straggler that account for the change, if any does.
std::vector<std::string> ReasonsOf(const Comparison& comparison);

// Each has a row for each item, in the comparison's order.
Table TableOf(std::span<const NamedChange> changes);
Table TableOf(std::span<const LayerChange> changes);
Table TableOf(std::span<const OpChange> changes);
Table TableOf(std::span<const SpanChange> changes);
Table TableOf(std::span<const StragglerChange> changes);

}  // namespace fleetprof
