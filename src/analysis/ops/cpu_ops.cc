#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/ops/describer.h"
#include "analysis/ops/plane_ops.h"
#include "analysis/tables/definition.h"

namespace fleetprof {
namespace {

// An op that hands its work to a pool of threads returns at once, and a mark named "end: OP" on
// one of those threads tells when it was done.
class EndMarks {
 public:
  EndMarks(const Trace& trace, size_t plane) : trace_(trace), plane_(plane) {
    for (const EventType& type : trace.planes[plane].types) {
      roles_.push_back(type.name.starts_with(kPrefix)          ? kMark
                       : type.name == "ThunkExecutor::Execute" ? kExecutor
                       : type.hlo_op.empty()                   ? kOther
                                                               : kOp);
    }
  }

  absl::Status ReadThread(size_t index) {
    const absl::flat_hash_map<size_t, Picos> late = LateMarks(trace_.planes[plane_].tracks[index]);
    if (late.empty()) return absl::OkStatus();
    constexpr std::string_view kConsumer[] = {"_c"};
    return trace_.VisitEvents(plane_, index, kConsumer,
                              [&](size_t event, std::span<const ArgumentView> found) {
                                const std::optional<int64_t> id = found[0].Integer();
                                const auto mark = id ? late.find(event) : late.end();
                                if (mark != late.end()) done_at_[*id] = mark->second;
                              });
  }

  // For each of the track's events, how long its work went on after it. Empty if none did.
  absl::StatusOr<std::vector<Picos>> Overruns(size_t index) const {
    const Track& track = trace_.planes[plane_].tracks[index];
    std::vector<Picos> overruns;
    if (done_at_.empty()) return overruns;
    overruns.resize(track.size());
    constexpr std::string_view kProducer[] = {"_p"};
    FP_RETURN_IF_ERROR(trace_.VisitEvents(
        plane_, index, kProducer, [&](size_t event, std::span<const ArgumentView> found) {
          const std::optional<int64_t> id = found[0].Integer();
          const auto done = id ? done_at_.find(*id) : done_at_.end();
          if (done == done_at_.end()) return;
          overruns[event] = std::max<Picos>(done->second - track.end(event), 0);
        }));
    return overruns;
  }

 private:
  enum Role : uint8_t { kOther, kOp, kExecutor, kMark };
  static constexpr std::string_view kPrefix = "end: ";

  // The marks that are neither inside their op nor right after it, each with the time when the op
  // was done.
  absl::flat_hash_map<size_t, Picos> LateMarks(const Track& track) const {
    const std::vector<EventType>& types = trace_.planes[plane_].types;
    absl::flat_hash_map<size_t, Picos> late;
    std::vector<size_t> open;
    for (size_t i = 0; i < track.size(); ++i) {
      size_t previous = i;  // The outermost op or executor that has just ended, if any has.
      for (; !open.empty() && track.end(open.back()) <= track.start[i]; open.pop_back()) {
        previous = open.back();
      }
      const Role role = roles_[track.type[i]];
      if (role == kOp || role == kExecutor) open.push_back(i);
      if (role != kMark) continue;
      const std::string_view op = types[track.type[i]].name.substr(kPrefix.size());
      const auto is_its_op = [&](size_t event) { return types[track.type[event]].name == op; };
      if (is_its_op(previous) || (!open.empty() && is_its_op(open.back()))) continue;
      // The thread that finishes an op first runs those that waited for it, and then marks it.
      late[i] = track.start[roles_[track.type[previous]] == kExecutor ? previous : i];
    }
    return late;
  }

  const Trace& trace_;
  const size_t plane_;
  std::vector<Role> roles_;  // By type.
  absl::flat_hash_map<int64_t, Picos> done_at_;
};

// One of XLA's CPU devices, whose ops may run on any thread.
struct CpuDevice {
  std::vector<Op> ops;
  Hull extent;
  std::vector<Interval> busy;

  void Add(Interval span, Interval window) {
    const Interval part = extent.Add(span, window);
    // Most ops lie in a loop, which covers them already.
    if (busy.empty() || part.begin < busy.back().begin || part.end > busy.back().end)
      busy.push_back(part);
  }
};

class CpuMeter {
 public:
  CpuMeter(const HostTrace& host, size_t plane, const HostPrograms& programs)
      : host_(host),
        plane_index_(plane),
        plane_(host.trace.planes[plane]),
        describer_(programs),
        op_of_type_(plane_.types.size(), kNoOp) {}

  bool IsXlaOp(size_t track, uint32_t type) const {
    return !plane_.types[type].hlo_op.empty() && host_.labels.Of(plane_index_, track)[type].is_op;
  }

  void AddThread(size_t index, const std::vector<Picos>& overruns) {
    const Track& track = plane_.tracks[index];
    const Interval window = host_.WindowOf(plane_index_, index);
    Nesting nesting(all_.ops);
    for (size_t i = 0; i < track.size(); ++i) {
      if (!IsXlaOp(index, track.type[i])) continue;
      const size_t op = OpOfType(track.type[i]);
      const bool counts = window.Holds(track.start[i]);
      nesting.Enter(counts ? op : kNoOp, {track.start[i], track.end(i)});
      // A loop's later turns are ops of their own.
      const Picos overrun = all_.ops[op].facts.runs_others || overruns.empty() ? 0 : overruns[i];
      if (counts) {
        all_.ops[op].totals.total += static_cast<double>(overrun);
        all_.ops[op].totals.self += static_cast<double>(overrun);
      }
      device_of_op_[op]->Add({track.start[i], track.end(i) + overrun}, window);
    }
  }

  void MoveInto(PlaneOps& out) {
    for (size_t op = 0; op < all_.ops.size(); ++op) {
      device_of_op_[op]->ops.push_back(std::move(all_.ops[op]));
    }
    for (auto& [ordinal, device] : devices_) {
      const size_t first = out.ops.size();
      std::ranges::move(device.ops, std::back_inserter(out.ops));
      out.AddDevice(
          {fmt::format("/device:CPU:{}", ordinal), ModelOf(plane_), device.extent.length(),
           static_cast<double>(CoveredLength(std::move(device.busy)))},
          first);
    }
  }

 private:
  size_t OpOfType(uint32_t type) {
    if (op_of_type_[type] == kNoOp) {
      op_of_type_[type] = all_.Add(describer_.OfCpuOp(plane_.types[type]));
      device_of_op_.push_back(&devices_[plane_.types[type].device_ordinal]);
    }
    return op_of_type_[type];
  }

  const HostTrace& host_;
  const size_t plane_index_;
  const Plane& plane_;
  OpDescriber describer_;
  PlaneOps all_;
  std::vector<size_t> op_of_type_;
  std::vector<CpuDevice*> device_of_op_;
  std::map<int32_t, CpuDevice> devices_;
};

}  // namespace

absl::Status AddCpuOps(const HostTrace& host, size_t plane, const HostPrograms& programs,
                       PlaneOps& out) {
  CpuMeter meter(host, plane, programs);
  const std::vector<Track>& tracks = host.trace.planes[plane].tracks;
  std::vector<size_t> threads;
  for (size_t t = 0; t < tracks.size(); ++t) {
    const auto is_op = [&](uint32_t type) { return meter.IsXlaOp(t, type); };
    if (std::ranges::any_of(tracks[t].type, is_op)) threads.push_back(t);
  }
  if (threads.empty()) return absl::OkStatus();

  EndMarks marks(host.trace, plane);
  for (size_t t = 0; t < tracks.size(); ++t) FP_RETURN_IF_ERROR(marks.ReadThread(t));
  for (const size_t thread : threads) {
    FP_ASSIGN_OR_RETURN(const std::vector<Picos> overruns, marks.Overruns(thread));
    meter.AddThread(thread, overruns);
  }
  meter.MoveInto(out);
  return absl::OkStatus();
}

}  // namespace fleetprof
