#include <algorithm>
#include <charconv>
#include <map>

#include "import/xla/receives.h"
#include "present/tables/definition.h"
#include "model/tracks.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

using Key = std::pair<Activity, std::string>;

struct TransferTotals {
  uint64_t count = 0;
  double time = 0;
  // Of those whose size is known.
  double bytes = 0;
  double sized_time = 0;

  void Add(const TransferTotals& other) {
    count += other.count;
    time += other.time;
    bytes += other.bytes;
    sized_time += other.sized_time;
  }
};

using Transfers = std::map<Key, TransferTotals>;

// Reads "kind_src:pinned kind_dst:device size:4096 dest:0 async:1".
std::optional<double> SizeIn(std::string_view details) {
  for (const std::string_view key : {"size:", "num_bytes:"}) {
    const size_t at = details.find(key);
    uint64_t size = 0;
    if (at != std::string_view::npos &&
        std::from_chars(details.begin() + at + key.size(), details.end(), size).ec == std::errc()) {
      return size;
    }
  }
  return std::nullopt;
}

bool Moves(const LabelledTrack& labelled, uint32_t type) {
  const Activity activity = labelled.labels[type].activity;
  return activity == Activity::kTransfer || activity == Activity::kCopy ||
         (activity == Activity::kInput && labelled.plane->IsAccelerator());
}

absl::Status AddTrack(const HostView& host, const LabelledTrack& labelled, Transfers& transfers) {
  const Track& track = *labelled.track;
  const size_t plane = labelled.plane - host.trace.planes.data();
  const size_t index = &track - labelled.plane->tracks.data();
  const Interval window = host.WindowOf(plane);
  std::map<uint32_t, TransferTotals> by_type;
  constexpr std::string_view kWanted[] = {"memcpy_details", "memset_details"};
  FP_RETURN_IF_ERROR(host.trace.VisitEvents(plane, index, kWanted, [&](size_t event, auto found) {
    if (!Moves(labelled, track.type[event]) || !window.Holds(track.start[event])) return;
    const auto time = static_cast<double>(track.TrueDuration(event));
    const std::optional<double> size = SizeIn(found[found[0].has_value() ? 0 : 1].Text());
    by_type[track.type[event]].Add({1, time, size.value_or(0), size ? time : 0});
  }));
  for (const auto& [type, totals] : by_type) {
    const EventType& event = labelled.plane->types[type];
    const bool is_gpu = labelled.plane->kind == Plane::Kind::kGpu;
    transfers[{labelled.labels[type].activity, std::string(is_gpu ? event.name : OpName(event))}]
        .Add(totals);
  }
  return absl::OkStatus();
}

absl::StatusOr<Transfers> MapTransfers(const HostView& host) {
  Transfers transfers;
  for (const LabelledTrack& labelled : LabelledTracks(host.trace, host.labels)) {
    if (std::ranges::any_of(labelled.track->type,
                            [&](uint32_t type) { return Moves(labelled, type); })) {
      FP_RETURN_IF_ERROR(AddTrack(host, labelled, transfers));
    }
  }
  FP_ASSIGN_OR_RETURN(const std::vector<Receive> receives, FindReceives(host.trace));
  const Interval window =
      host.steps ? host.summary.steps.Span(*host.steps) : Interval{-kMaxPicos, kMaxPicos};
  for (const Receive& receive : receives) {
    if (!window.Holds(receive.span.begin)) continue;
    transfers[{Activity::kTransfer, receive.name + ":_Recv"}].Add(
        {1, static_cast<double>(receive.span.length())});
  }
  return transfers;
}

absl::StatusOr<Answer> ReduceTransfers(const SessionView&,
                                       std::span<const HostPart<Transfers>> hosts) {
  Transfers all;
  for (const HostPart<Transfers>& host : hosts) {
    for (const auto& [key, totals] : host.part) all[key].Add(totals);
  }
  std::vector<std::pair<Key, TransferTotals>> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& row) { return row.second.time; });
  Rows rows;
  for (const auto& [key, totals] : sorted) {
    const auto& [activity, name] = key;
    const char* part = activity == Activity::kInput ? "input" : "copies";
    rows.push_back({activity == Activity::kTransfer ? "device_to_device" : part, totals.count,
                    ToMs(totals.time), ToUs(totals.time) / totals.count,
                    totals.sized_time > 0 ? totals.bytes : Cell(),
                    Ratio(totals.bytes, ToNs(totals.sized_time)), name});
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition TransfersTable() {
  return {
      .name = "transfers",
      .question = "What do sends, receives and copies cost?",
      .why_empty = "nothing was sent, received or copied",
      .columns = {{"part", Unit::kText,
                   "Where a step counts it: `device_to_device`, `input` or `copies`"},
                  {"count", Unit::kCount, "On all hosts and devices"},
                  {"total_ms", kMs,
                   "Their time, summed; a receive lasts from being posted until its data is there"},
                  {"mean_us", Unit::kMicroseconds, "Of one"},
                  {"bytes", Unit::kBytes, "Summed, where the profile gives sizes"},
                  {"gb_per_s", Unit::kDecimal, "Those bytes over their time"},
                  {"name", Unit::kLongText, "The op, or the kind of copy"}},
      .recipe = {MapTransfers, ReduceTransfers}};
}

}  // namespace fleetprof
