#include <algorithm>
#include <map>

#include "import/xla/ops/eager.h"
#include "import/xla/ops/names.h"
#include "import/xla/ops/plane_ops.h"
#include "present/tables/definition.h"
#include "base/parallel.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// No type for an event that is no op.
FrameworkOp OpOf(const EventType& type) {
  if (type.is_input_stage) return {type.long_name, "input stage"};
  if (type.marks_step || type.has_correlation_id) return {};
  return ParseFrameworkOp(type.long_name);
}

class HostMeter {
 public:
  HostMeter(const HostView& host, size_t plane, const EagerCalls& eager, PlaneOps& out)
      : host_(host), plane_(plane), eager_(eager), out_(out) {
    for (const EventType& type : host.trace.planes[plane].types) parsed_.push_back(OpOf(type));
    for (const FrameworkOp& op : parsed_) is_op_.push_back(!op.type.empty());
    op_of_type_.assign(parsed_.size(), kNoOp);
  }

  // What a thread's events say in their arguments.
  struct Marks {
    size_t op_events = 0;
    std::vector<bool> is_eager;  // Empty if the thread runs nothing.
    // The events that are eager calls, in order, with the type of their op.
    std::vector<std::pair<size_t, std::string>> eager_ops;
  };

  // Several threads may be read at once.
  absl::StatusOr<Marks> ReadThread(size_t index) const {
    const Track& track = host_.trace.planes[plane_].tracks[index];
    Marks marks;
    for (const uint32_t type : track.type) marks.op_events += IsOp(type);
    if (marks.op_events == 0 && !eager_.HasCalls(plane_, index)) return marks;
    marks.is_eager.resize(track.size());
    enum { kIsEager, kIsFunction, kEagerOp };
    constexpr std::string_view kNames[] = {"is_eager", "is_func", "eager_op"};
    FP_RETURN_IF_ERROR(host_.trace.VisitEvents(
        plane_, index, kNames, [&](size_t event, std::span<const ArgumentView> found) {
          if (found[kIsEager].has_value()) marks.is_eager[event] = found[kIsEager].Integer() > 0;
          if (!found[kEagerOp].has_value() || found[kIsFunction].Integer() != 0) return;
          const std::string_view type = found[kEagerOp].Text();
          if (!type.empty()) marks.eager_ops.emplace_back(event, type);
        }));
    std::ranges::sort(marks.eager_ops);
    return marks;
  }

  void AddThread(size_t index, const Marks& marks) {
    const Track& track = host_.trace.planes[plane_].tracks[index];
    if (!host_.steps) AddAggregated(track);
    const std::vector<Call> calls = CallsOf(index, marks);
    const Interval window = host_.WindowOf(plane_);
    Nesting nesting(out_.ops);
    Hull extent;
    for (size_t i = 0; i < calls.size(); ++i) {
      const auto [event, op, is_eager] = calls[i];
      const Interval span{track.start[event], track.end(event)};
      // Older versions record an eager op inside the call that runs it; newer ones only the call.
      const bool holds_op = i + 1 < calls.size() && track.start[calls[i + 1].event] < span.end;
      if (!IsOp(track.type[event]) && holds_op) continue;
      const bool counts = window.Holds(span.begin);
      nesting.Enter(counts ? op : kNoOp, span);
      extent.Add(span, window);
      if (counts && is_eager) out_.ops[op].totals.eager += static_cast<double>(span.length());
    }
    // A thread that only makes eager calls is running Python between them.
    if (marks.op_events > 0) out_.host_idle += std::max(extent.length() - nesting.self(), 0.0);
  }

 private:
  struct Call {
    size_t event;
    size_t op;
    bool is_eager;
  };

  // In the track's order.
  std::vector<Call> CallsOf(size_t index, const Marks& marks) {
    const Track& track = host_.trace.planes[plane_].tracks[index];
    const bool calls_eagerly = eager_.HasCalls(plane_, index);
    auto eager_op = marks.eager_ops.begin();
    std::vector<Call> calls;
    calls.reserve(marks.op_events + marks.eager_ops.size());
    for (size_t i = 0; i < marks.is_eager.size(); ++i) {
      size_t op = kNoOp;
      if (eager_op != marks.eager_ops.end() && eager_op->first == i) {
        const std::string& type = eager_op++->second;
        const auto [known, is_new] = op_of_eager_type_.try_emplace(type);
        op = is_new ? known->second = AddOp({type, type}) : known->second;
      }
      if (IsOp(track.type[i])) op = OpOfType(track.type[i]);
      if (op == kNoOp) continue;
      calls.push_back(
          {i, op,
           marks.is_eager[i] || (calls_eagerly && eager_.Holds(plane_, index, track.start[i]))});
    }
    return calls;
  }

  bool IsOp(uint32_t type) const { return is_op_[type] != 0; }

  size_t AddOp(FrameworkOp op) {
    const std::string name = ToValidUtf8(op.name);
    return out_.Add({.key = {OpKey::Place::kHost, name},
                     .framework_op = name,
                     .framework_type = ToValidUtf8(op.type)});
  }

  size_t OpOfType(uint32_t type) {
    if (op_of_type_[type] == kNoOp) op_of_type_[type] = AddOp(parsed_[type]);
    return op_of_type_[type];
  }

  void AddAggregated(const Track& track) {
    for (const AggregatedEvent& event : track.aggregated) {
      if (!IsOp(event.type)) continue;
      const size_t op = OpOfType(event.type);
      const auto time = static_cast<double>(event.duration);
      out_.ops[op].totals.Add(
          {.count = std::max<uint64_t>(event.occurrences, 1), .total = time, .self = time});
    }
  }

  const HostView& host_;
  const size_t plane_;
  const EagerCalls& eager_;
  PlaneOps& out_;
  std::vector<FrameworkOp> parsed_;  // By type.
  std::vector<char> is_op_;
  std::vector<size_t> op_of_type_;
  std::map<std::string, size_t, std::less<>> op_of_eager_type_;
};

}  // namespace

absl::Status AddFrameworkOps(const HostView& host, size_t plane, const EagerCalls& eager,
                             PlaneOps& out) {
  HostMeter meter(host, plane, eager, out);
  std::vector<HostMeter::Marks> marks(host.trace.planes[plane].tracks.size());
  FP_RETURN_IF_ERROR(ParallelForUntilError(marks.size(), [&](size_t track) {
    FP_ASSIGN_OR_RETURN(marks[track], meter.ReadThread(track));
    return absl::OkStatus();
  }));
  for (size_t track = 0; track < marks.size(); ++track) meter.AddThread(track, marks[track]);
  return absl::OkStatus();
}

}  // namespace fleetprof
