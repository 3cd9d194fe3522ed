#include <algorithm>
#include <charconv>
#include <map>

#include "model/tracks.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

using Key = std::tuple<Activity, std::string, Direction>;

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

bool Moves(const LabelledTrack& labelled, uint32_t type) {
  const Activity activity = labelled.labels[type].activity;
  return activity == Activity::kTransfer || activity == Activity::kCopy ||
         (activity == Activity::kInput && labelled.plane->IsAccelerator());
}

absl::Status AddTrack(const HostView& host, const LabelledTrack& labelled, Transfers& transfers) {
  const Track& track = *labelled.track;
  const auto counts = [&](size_t event) {
    return Moves(labelled, track.type[event]) &&
           host.WindowOf(labelled.plane_index, labelled.LabelOf(event)).Holds(track.start[event]);
  };
  std::map<uint32_t, TransferTotals> by_type;
  for (size_t event = 0; event < track.size(); ++event) {
    if (counts(event))
      by_type[track.type[event]].Add({1, static_cast<double>(track.OwnDuration(event))});
  }
  FP_RETURN_IF_ERROR(host.importer().VisitCopySizes(
      host.model, labelled.plane_index, labelled.track_index, [&](size_t event, uint64_t bytes) {
        if (!counts(event)) return;
        // A TPU's op only waits for the rest of a copy that began earlier, so its time gives no
        // rate.
        const bool is_whole = labelled.LabelOf(event).is_kernel;
        by_type[track.type[event]].Add({0, 0, static_cast<double>(bytes),
                                        is_whole ? static_cast<double>(track.duration[event]) : 0});
      }));
  for (const auto& [type, totals] : by_type) {
    const Label& label = labelled.labels[type];
    const bool is_named = label.op != kNoOp && !label.is_kernel;
    const std::string_view name =
        is_named ? host.model.ops[label.op].name : labelled.plane->types[type].name;
    transfers[{label.activity, std::string(name), label.direction}].Add(totals);
  }
  return absl::OkStatus();
}

absl::StatusOr<Transfers> MapTransfers(const HostView& host) {
  Transfers transfers;
  for (const LabelledTrack& labelled : LabelledTracks(host.model)) {
    if (labelled.track->HasEvent([&](uint32_t type) { return Moves(labelled, type); })) {
      FP_RETURN_IF_ERROR(AddTrack(host, labelled, transfers));
    }
  }
  FP_ASSIGN_OR_RETURN(const std::vector<Receive> receives,
                      host.importer().FindReceives(host.model));
  const Windows window = host.steps ? host.all_steps.WindowsOf(*host.steps) : Windows{{kAllTime}};
  for (const Receive& receive : receives) {
    if (!window.Holds(receive.span.begin)) continue;
    transfers[{receive.activity, receive.name, Direction::kUnknown}].Add(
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
  constexpr std::string_view kDirections[] = {"", "to device", "to host", "on devices"};
  Rows rows;
  for (const auto& [key, totals] : sorted) {
    const auto& [activity, name, direction] = key;
    const char* part = activity == Activity::kInput ? "input" : "copies";
    rows.push_back({activity == Activity::kTransfer ? "device_to_device" : part, totals.count,
                    ToMs(totals.time), ToUs(totals.time) / totals.count,
                    totals.bytes > 0 ? totals.bytes : Cell(),
                    Ratio(totals.bytes, ToNs(totals.sized_time)), name,
                    TextOrNone(kDirections[static_cast<size_t>(direction)])});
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
                  {"name", Unit::kLongText, "The op, or the kind of copy"},
                  {"direction", Unit::kText,
                   "`to device`, `to host` or `on devices`, where the profile tells"}},
      .recipe = {MapTransfers, ReduceTransfers},
      .needs_only_steps = true};
}

}  // namespace fleetprof
