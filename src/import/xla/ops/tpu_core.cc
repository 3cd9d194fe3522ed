#include "import/xla/ops/tpu_core.h"

#include <algorithm>

#include "analysis/host/rates.h"
#include "base/spill.h"
#include "import/xla/ops/tpu_facts.h"
#include "present/tables/definition.h"

namespace fleetprof {
namespace {

enum { kOffset, kDuration, kStall, kOpJoules, kOpFlops, kModelFlops, kOpBytes, kSelf };
constexpr std::string_view kArguments[] = {
    "device_offset_ps", "device_duration_ps", "dma_stall_duration_ps", "vdd_energy_j", "flops",
    "model_flops",      "bytes_accessed",     "self_duration_ps"};

// Negative if the argument is no time.
Picos TimeOf(const ArgumentView& argument) {
  const auto* plain = std::get_if<uint64_t>(&argument.value());
  const Picos time =
      plain != nullptr ? static_cast<Picos>(*plain) : argument.Integer().value_or(-1);
  return time <= kMaxPicos ? time : -1;
}

// The core only waits in these.
bool IsWaiting(std::string_view category) {
  return category == "infeed" || category == "outfeed" || category == "async-done" ||
         category == "megacore fusion" || category.starts_with("host send") ||
         category.starts_with("host recv");
}

// The op that starts a transfer returns at once. So does the one that ends it, unless it must wait.
bool IsHidden(const OpFacts& facts, const OpTotals& totals) {
  const std::string_view opcode = GuessOpcode(facts.key.name);
  const auto is_half = [&](std::string_view half) {
    return facts.category.ends_with(half) || opcode.ends_with(half);
  };
  return is_half("-start") ||
         (is_half("-done") && Rates(totals).gb_per_s > totals.peaks.gb_per_s[kHbm]);
}

// Gives `see` each event's arguments, in the file's order. Gives `take` its span by the core's own
// clock, which is finer than its place on the timeline, in the track's order.
template <typename See, typename Take>
absl::Status VisitDeviceSpans(const Trace& trace, size_t plane, size_t index, const See& see,
                              const Take& take) {
  const Track& track = trace.planes[plane].tracks[index];
  SpillVector<Interval> held(track.stored_index.size());
  FP_RETURN_IF_ERROR(trace.VisitEvents(
      plane, index, kArguments, [&](size_t event, std::span<const ArgumentView> found) {
        const Picos offset = TimeOf(found[kOffset]);
        const Picos duration = TimeOf(found[kDuration]);
        const Interval span = offset >= 0 && duration >= 0
                                  ? Interval{offset, offset + duration}
                                  : Interval{track.start[event], track.end(event)};
        see(event, found);
        held.empty() ? take(event, span) : void(held[event] = span);
      }));
  for (size_t event = 0; event < held.size(); ++event) take(event, held[event]);
  return absl::OkStatus();
}

}  // namespace

std::vector<uint32_t> TypesOnLine(const Plane& plane, std::string_view line) {
  std::vector<char> used(plane.types.size());
  for (const Track& track : plane.tracks) {
    if (track.name != line) continue;
    for (const uint32_t type : track.type) used[type] = 1;
    for (const AggregatedEvent& event : track.aggregated) used[event.type] = 1;
  }
  std::vector<uint32_t> types;
  for (uint32_t type = 0; type < used.size(); ++type) {
    if (used[type] != 0) types.push_back(type);
  }
  return types;
}

absl::Status VisitOffloads(
    const Trace& trace, size_t plane, std::string_view line,
    const std::function<void(const Track&, size_t event, OffloadId)>& visit) {
  constexpr std::string_view kNames[] = {"tc_offload_start_id", "offload_core_id"};
  const std::vector<Track>& tracks = trace.planes[plane].tracks;
  for (size_t t = 0; t < tracks.size() && trace.details->MayHave(plane, kNames[0]); ++t) {
    if (tracks[t].name != line) continue;
    FP_RETURN_IF_ERROR(
        trace.VisitEvents(plane, t, kNames, [&](size_t event, std::span<const ArgumentView> found) {
          if (found[0].has_value())
            visit(tracks[t], event, {found[0].Integer().value_or(0), found[1].Integer()});
        }));
  }
  return absl::OkStatus();
}

CoreMeter::CoreMeter(const HostView& host, size_t plane, CoreLines lines,
                     const std::vector<Op>& ops, OpOf op_of)
    : host_(host),
      plane_index_(plane),
      plane_(host.trace.planes[plane]),
      lines_(lines),
      ops_(ops),
      op_of_(std::move(op_of)) {}

absl::Status CoreMeter::Measure() {
  for (size_t t = 0; t < plane_.tracks.size(); ++t) {
    const Track& track = plane_.tracks[t];
    if (track.name == lines_.ops) {
      FP_RETURN_IF_ERROR(AddOps(t));
      if (!host_.steps) FP_RETURN_IF_ERROR(AddAggregated(t));
    } else if (track.name == lines_.modules) {
      const Interval window = host_.WindowOf(plane_index_);
      for (size_t i = 0; i < track.size(); ++i)
        duty_extent_.Add({track.start[i], track.end(i)}, window);
    } else if (track.name == "Steps" && !lines_.is_sparse_core) {
      FP_RETURN_IF_ERROR(AddSpans(t));
    }
  }
  return absl::OkStatus();
}

DeviceUse CoreMeter::AddTo(std::vector<Op>& ops) const {
  const double duty_length = duty_extent_.length();
  DeviceUse device{plane_.name,
                   ModelOf(plane_),
                   std::max(extent_.length(), busy_),
                   busy_,
                   duty_length > 0 ? std::optional(active_ / duty_length) : std::nullopt,
                   lines_.is_sparse_core};
  for (size_t op = 0; op < tallies_.size(); ++op) {
    const auto [count, total, self] = tallies_[op].totals;
    if (count == 0) continue;
    const auto recorded = recorded_.find(op);
    OpTotals totals = recorded == recorded_.end() ? OpTotals() : recorded->second;
    std::tie(totals.count, totals.total, totals.self) = std::tuple(count, total, self);
    device.Claim(ops[op].facts, totals);
    totals.is_hidden = !lines_.is_sparse_core && IsHidden(ops[op].facts, totals);
    ops[op].totals.Add(totals);
  }
  return device;
}

inline size_t CoreMeter::TallyOf(uint32_t type, std::optional<Picos> start) {
  const size_t op = op_of_(type, start);
  while (tallies_.size() <= op) {
    tallies_.push_back({{}, !IsWaiting(ops_[tallies_.size()].facts.category)});
  }
  return op;
}

absl::Status CoreMeter::AddOps(size_t index) {
  const Track& track = plane_.tracks[index];
  const Interval window = host_.WindowOf(plane_index_);
  const auto see = [&](size_t event, std::span<const ArgumentView> found) {
    const bool states_more = found[kStall].has_value() || found[kOpJoules].has_value() ||
                             found[kOpFlops].has_value() || found[kOpBytes].has_value();
    if (!states_more || !window.Holds(track.start[event])) return;
    AddArguments(found, TallyOf(track.type[event], track.start[event]));
  };
  Nesting nesting(tallies_);
  const auto take = [&](size_t event, Interval span) {
    const Interval placed{track.start[event], track.end(event)};
    const size_t op = TallyOf(track.type[event], placed.begin);
    nesting.Enter(window.Holds(placed.begin) ? op : kNoOp, span);
    // Steps are on the timeline's clock, so a range of them is measured on that.
    extent_.Add(host_.steps ? placed : span, window);
    const Interval part = duty_extent_.Add(placed, window);
    if (!tallies_[op].works || part.length() == 0 || part.end <= active_until_) return;
    active_ += static_cast<double>(part.end - std::max(part.begin, active_until_));
    active_until_ = part.end;
  };
  FP_RETURN_IF_ERROR(VisitDeviceSpans(host_.trace, plane_index_, index, see, take));
  busy_ += nesting.self();
  return absl::OkStatus();
}

absl::Status CoreMeter::AddSpans(size_t index) {
  const Track& track = plane_.tracks[index];
  const Interval window = host_.WindowOf(plane_index_);
  const auto take = [&](size_t event, Interval span) {
    extent_.Add(host_.steps ? Interval{track.start[event], track.end(event)} : span, window);
  };
  return VisitDeviceSpans(host_.trace, plane_index_, index, [](auto...) {}, take);
}

absl::Status CoreMeter::AddAggregated(size_t index) {
  const std::vector<AggregatedEvent>& events = plane_.tracks[index].aggregated;
  return host_.trace.VisitAggregated(
      plane_index_, index, kArguments, [&](size_t i, std::span<const ArgumentView> found) {
        const size_t op = TallyOf(events[i].type, std::nullopt);
        AddArguments(found, op);
        const Picos stated = TimeOf(found[kSelf]);
        const auto self = static_cast<double>(stated >= 0 ? stated : events[i].duration);
        tallies_[op].totals.count += std::max<uint64_t>(events[i].occurrences, 1);
        tallies_[op].totals.total += static_cast<double>(events[i].duration);
        tallies_[op].totals.self += self;
        busy_ += self;
      });
}

void CoreMeter::AddArguments(std::span<const ArgumentView> found, size_t op) {
  OpTotals& totals = recorded_[op];
  if (const Picos stall = TimeOf(found[kStall]); stall >= 0) AddKnown(totals.dma_stall, stall);
  AddKnown(totals.joules, found[kOpJoules].Number());
  // A kernel's cost may depend on its input.
  if ((found[kOpFlops].has_value() || found[kOpBytes].has_value()) &&
      ops_[op].facts.category == "custom-call") {
    totals.work.Add(RecordedWork(found[kOpFlops], found[kModelFlops], found[kOpBytes]));
  }
}

}  // namespace fleetprof
