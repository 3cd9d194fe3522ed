#include "session/stored/summary.h"

#include <algorithm>

#include "session/stored/forms.h"
#include "session/stored/host_graph.h"

namespace fleetprof::stored {

template <>
struct Form<Contributor::Place> : EnumForm<Contributor::Place::kOtherThread> {};

template <>
struct Form<Pass> : EnumForm<Pass::kOther> {};
template <>
struct Form<Waste::Kind> : EnumForm<Waste::Kind::kMisalignedProduct> {};
template <>
struct Form<Op::Place> : EnumForm<Op::Place::kHost> {};
template <>
struct Form<GroupLayout::Reach> : EnumForm<GroupLayout::Reach::kAcrossSlices> {};
template <>
struct Form<Collective::End> : EnumForm<Collective::End::kReceiver> {};
template <>
struct Form<Dependency::Kind> : EnumForm<Dependency::Kind::kQueue> {};

FP_STORED_FIELDS(Step, window, marker_length, number, has_period, cut, device_length);
FP_STORED_FIELDS(Steps, list, name, numbered, inferred);

template <>
struct Form<HostSteps> {
  static_assert(sizeof(HostSteps) == sizeof(Steps) + 2 * sizeof(decltype(HostSteps::by_device)) +
                                         sizeof(std::vector<Steps>));
  static void Put(Encoder& out, const HostSteps& steps) {
    out.Put(static_cast<const Steps&>(steps), steps.by_device, steps.by_host_plane,
            steps.other_kinds);
  }
  static void Get(Decoder& in, HostSteps& steps) {
    in.Get(static_cast<Steps&>(steps), steps.by_device, steps.by_host_plane, steps.other_kinds);
  }
};

FP_STORED_FIELDS(Breakdown, compute, collectives, input, device_to_device, copies, compile, idle,
                 inside_collectives);
FP_STORED_FIELDS(HostBreakdown, steps, capture);
FP_STORED_FIELDS(Op, place, name, program_id, program, scope, signature);
FP_STORED_FIELDS(OpTime, activity, count, self_ms);
FP_STORED_FIELDS(Contributor, place, name, activity);
FP_STORED_FIELDS(UnitExcess, op, op_ms, others_op_ms);
FP_STORED_FIELDS(SelfTimes, ops, contributors, units);
FP_STORED_FIELDS(CollectiveId, program, op, group_key, group);
FP_STORED_FIELDS(GroupLayout, count, size, fingerprint, devices, stride, reach);
FP_STORED_FIELDS(Calls, blocked, started, sequence);
FP_STORED_FIELDS(Dependency::End, lane, time);
FP_STORED_FIELDS(Dependency, kind, from, to, name, waited);
FP_STORED_FIELDS(Dependencies, lanes, names, list);
FP_STORED_FIELDS(Collective, kind, bytes, groups, possible_groups, program_id, is_pair,
                 counts_calls, end, by_unit);
FP_STORED_FIELDS(Compilation, span, stage, function, change);
FP_STORED_FIELDS(RequestSpans, list);
FP_STORED_FIELDS(SlowOp, name, ms, efficiency);
FP_STORED_FIELDS(LikeOps, title, layer, pass, shape, program, op, source, activity, ops, count,
                 self_ms);
FP_STORED_FIELDS(WasteTotal, saved_ms, foremost, detail, saved_shares);
FP_STORED_FIELDS(FlopCount, flops, normalized_flops, op_ms, unknown_ms);
FP_STORED_FIELDS(OpDigest, groups, flops, waste, slow);
FP_STORED_FIELDS(DeviceKind, name, is_accelerator, peak_gflop_per_s, memory_bytes);
FP_STORED_FIELDS(MemoryOutline::Peak, allocator, bytes, capacity_bytes);
FP_STORED_FIELDS(MemoryOutline::Failure, at, allocator, bytes, used_bytes, op, source);
FP_STORED_FIELDS(MemoryOutline, peak, first_failure, failures);
FP_STORED_FIELDS(LastActivity, window_end, last_start, last_launch, marked_step, span, is_in_span,
                 is_in_collective, has_unfinished_work, is_timed);

namespace {

template <typename Summary>
auto AllButName(Summary& summary) {
  auto& [name, events, devices, unit_names, unused_devices, machine, rank, world_size,
         origin_unix_ns, undated_origin_ns, extent, warnings, partial, steps, breakdown, self_times,
         collectives, dependencies, compilations, requests, graph, ops, chip, memory, last,
         how_to_trace_python] = summary;
  return std::tie(events, devices, unit_names, unused_devices, machine, rank, world_size,
                  origin_unix_ns, undated_origin_ns, extent, warnings, partial, steps, breakdown,
                  self_times, collectives, dependencies, compilations, requests, graph, ops, chip,
                  memory, last, how_to_trace_python);
}

bool IsLength(Picos length) { return length >= 0 && length <= 3 * kMaxPicos; }

bool AreInOrder(const Steps& steps) {
  const auto clash = [](const Step& a, const Step& b) {
    return a.number >= b.number || a.window.end > b.window.begin;
  };
  const auto has_lengths = [](const Step& step) {
    return IsLength(step.marker_length) && IsLength(step.device_length.value_or(0));
  };
  return std::ranges::adjacent_find(steps.list, clash) == steps.list.end() &&
         std::ranges::all_of(steps.list, has_lengths);
}

bool AreSound(const HostSteps& steps) {
  const auto lies_beside = [&](const auto& plane_and_own) {
    const Steps& own = plane_and_own.second;
    return own.list.size() == steps.list.size() && AreInOrder(own);
  };
  return AreInOrder(steps) && std::ranges::all_of(steps.by_device, lies_beside) &&
         std::ranges::all_of(steps.by_host_plane, lies_beside) &&
         std::ranges::all_of(steps.other_kinds, AreInOrder);
}

bool AreSound(const Dependencies& edges) {
  return std::ranges::all_of(edges.list, [&](const Dependency& edge) {
    return std::max(edge.from.lane, edge.to.lane) < edges.lanes.size() &&
           edge.name < edges.names.size() && IsLength(edge.waited);
  });
}

bool AreSound(const Calls& calls) {
  const auto is_time = [](Picos time) { return time >= -kMaxPicos && time <= kMaxPicos; };
  return !calls.blocked.empty() && std::ranges::is_sorted(calls.blocked, {}, &Interval::end) &&
         (calls.started.empty() || calls.started.size() == calls.blocked.size()) &&
         (calls.sequence.empty() || calls.sequence.size() == calls.blocked.size()) &&
         std::ranges::all_of(calls.started, is_time);
}

bool FitsTogether(const HostSummary& host) {
  const size_t units = host.unit_names.size();
  const auto is_sound = [&](const auto& unit_and_calls) {
    const auto& [unit, calls] = unit_and_calls;
    return unit >= 0 && static_cast<size_t>(unit) < units && AreSound(calls);
  };
  for (const auto& [id, collective] : host.collectives) {
    if (collective.by_unit.empty() || !std::ranges::all_of(collective.by_unit, is_sound)) {
      return false;
    }
  }
  for (const auto& [kind, total] : host.ops.waste) {
    if (!std::ranges::all_of(total.saved_shares,
                             [](const auto& each) { return each.second >= 0 && each.second <= 1; }))
      return false;
  }
  return IsGraphSound(host.graph, host) && AreSound(host.steps) && AreSound(host.dependencies) &&
         host.origin_unix_ns.value_or(1) > 0 && host.rank.value_or(0) >= 0 &&
         host.world_size.value_or(1) > 0 && host.breakdown.has_value() == (units > 0) &&
         (!host.breakdown || host.breakdown->steps.size() == host.steps.list.size()) &&
         (host.self_times.units.empty() || host.self_times.units.size() == units);
}

}  // namespace

std::string EncodeSummary(const HostSummary& summary) {
  return std::apply([](const auto&... fields) { return Encode(fields...); }, AllButName(summary));
}

std::optional<HostSummary> DecodeSummary(std::string_view bytes) {
  HostSummary summary;
  // Far above any time or size, and small enough to sum and square.
  constexpr double kLargestFigure = 1e30;
  Decoder in(bytes, kLargestFigure);
  std::apply([&](auto&... fields) { in.Get(fields...); }, AllButName(summary));
  if (!in.Finished() || !FitsTogether(summary)) return std::nullopt;
  return summary;
}

std::optional<HostSummary> FindSummary(DerivedFiles& derived_files, const HostFile& host) {
  const auto decode = [](const std::shared_ptr<const File>& file) {
    return file != nullptr ? DecodeSummary(file->head()) : std::nullopt;
  };
  std::optional<HostSummary> summary = decode(FindInCache(CacheKey(Kind::kSummary, host)));
  if (!summary) {
    summary = decode(derived_files.FindInIndex(Kind::kSummary, host));
    if (summary && host.file.location.InBucket()) KeepSummary(host, *summary);
  }
  if (summary) summary->name = host.host;
  return summary;
}

void KeepSummary(const HostFile& host, const HostSummary& summary) {
  KeepInCache(CacheKey(Kind::kSummary, host),
              [&](const AddPart&) { return EncodeSummary(summary); });
}

}  // namespace fleetprof::stored
