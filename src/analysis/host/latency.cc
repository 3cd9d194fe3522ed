#include "analysis/host/latency.h"

#include <algorithm>

#include "model/activity.h"
#include "model/numbers.h"
#include "import/xla/serving/roots.h"

namespace fleetprof {
namespace {

// `op` is a framework's name for it, as in "gradients/dense/MatMul:MatMul".
bool IsTrainingOp(std::string_view op) {
  const std::string_view type = TensorFlowOpType(op).value_or("");
  for (const std::string_view update :
       {"Apply", "ResourceApply", "SparseApply", "ResourceSparseApply"}) {
    if (type.starts_with(update)) return true;
  }
  return IsInBackwardPass(op);
}

bool HostTrains(const Plane& host) {
  return std::ranges::any_of(host.types, [](const EventType& type) {
    // A file that XProf has processed names a step after each request and batch.
    if (type.marks_step) return !IsRequestOrBatch(type);
    return type.long_name == "TraceContext" ||
           (TensorFlowOpType(type.long_name) && IsTrainingOp(type.long_name));
  });
}

bool TpuTrains(const Trace& trace, size_t plane) {
  constexpr std::string_view kWanted[] = {"tf_op"};
  bool trains = false;
  // If the file has gone, the host's names are all the evidence there is.
  trace
      .VisitTypes(plane, kWanted,
                  [&](size_t, std::span<const ArgumentView> found) {
                    trains = trains || IsTrainingOp(found[0].Text());
                  })
      .IgnoreError();
  return trains;
}

bool Trains(const Trace& trace) {
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    if (plane.kind == Plane::Kind::kHost && HostTrains(plane)) return true;
    if (plane.kind == Plane::Kind::kTpu && TpuTrains(trace, p)) return true;
  }
  return false;
}

}  // namespace

RequestSpans FindRequestSpans(const Trace& trace) {
  const std::vector<EventRef> requests = FindServingRoots(trace).requests;
  RequestSpans spans;
  if (requests.empty() || Trains(trace)) return spans;
  spans.list.reserve(requests.size());
  for (const EventRef request : requests) spans.list.push_back(SpanOf(trace, request));
  return spans;
}

std::optional<Latency> LatencyOf(std::span<const RequestSpans> hosts) {
  std::vector<double> sorted_ms;
  double per_second = 0;
  for (const RequestSpans& host : hosts) {
    for (const Interval& request : host.list) sorted_ms.push_back(ToMs(request.length()));
    per_second += RequestsPerSecond(host.list);
  }
  if (sorted_ms.empty()) return std::nullopt;
  std::ranges::sort(sorted_ms);
  const auto at = [&](uint32_t per_mille) {
    return sorted_ms[PercentileIndex(sorted_ms.size(), per_mille)];
  };
  return Latency{sorted_ms.size(), Mean(sorted_ms), at(500), at(900), at(990), per_second};
}

size_t PercentileIndex(size_t count, uint32_t per_mille) {
  return std::min(count * per_mille / 1000, count - 1);
}

double RequestsPerSecond(std::span<const Interval> requests) {
  if (requests.empty()) return 0;
  const Picos begin = std::ranges::min(requests, {}, &Interval::begin).begin;
  const Picos end = std::ranges::max(requests, {}, &Interval::end).end;
  return 1000 * static_cast<double>(requests.size()) / ToMs(end - begin);
}

}  // namespace fleetprof
