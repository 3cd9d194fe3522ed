#include <algorithm>

#include "import/xla/activities.h"
#include "import/xla/serving/requests.h"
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

std::vector<Interval> FindRequestSpans(const Trace& trace) {
  const std::vector<EventRef> requests = FindServingRoots(trace).requests;
  std::vector<Interval> spans;
  if (requests.empty() || Trains(trace)) return spans;
  spans.reserve(requests.size());
  for (const EventRef request : requests) spans.push_back(SpanOf(trace, request));
  return spans;
}

}  // namespace fleetprof
