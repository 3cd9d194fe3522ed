#include "timeline/totals.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "model/nesting.h"

namespace fleetprof {
namespace {

struct Sum {
  uint32_t type = 0;
  uint64_t count = 0;
  double total = 0;
  double taken = 0;  // By the events inside them.
  double span = 0;

  double self() const { return total - taken; }
};

// Is given events in the track's order. One that the range cuts counts with its share inside.
class Adder {
 public:
  Adder(const TimelineTrack& track, Interval range)
      : track_(track.events()),
        labels_(track.labels()),
        range_(range),
        nesting_(track_),
        slots_(labels_.size()) {}

  void Add(uint32_t first, uint32_t last) {
    // Held apart, since the compiler would read the track's columns anew after each sum.
    const Picos* const starts = track_.start.begin();
    const Picos* const durations = track_.duration.begin();
    const Picos* const own_durations = track_.OwnDurations().begin();
    const uint32_t* const types = track_.type.begin();
    for (uint32_t event = first; event < last; ++event) {
      const uint32_t slot = SlotOf(types[event]);
      const Interval span{starts[event], starts[event] + durations[event]};
      Sum& sum = sums_[slot];
      ++sum.count;
      sum.total += Inside(span, own_durations[event]);
      sum.span += Inside(span, span.length());
      const Label& label = labels_[types[event]];
      nesting_.Enter(event, label, FamilyOf(label), slot,
                     [&](uint32_t parent, Interval part, Picos taken) {
                       sums_[parent].taken += Inside(part, taken);
                     });
    }
    for (const Overrun& overrun : track_.OverrunsFrom(first)) {
      if (overrun.event >= last) break;
      const Picos end = track_.end(overrun.event);
      sums_[SlotOf(types[overrun.event])].total +=
          Inside({end, end + overrun.length}, overrun.length);
    }
  }

  std::vector<Sum> Finish() && { return std::move(sums_); }

 private:
  uint32_t SlotOf(uint32_t type) {
    if (slots_[type] == 0) [[unlikely]] {
      sums_.push_back({.type = type});
      slots_[type] = sums_.size();
    }
    return slots_[type] - 1;
  }

  double Inside(Interval span, Picos time) const {
    if (span.begin >= range_.begin && span.end <= range_.end) return static_cast<double>(time);
    const Picos inside = std::min(span.end, range_.end) - std::max(span.begin, range_.begin);
    return inside <= 0 ? 0
                       : static_cast<double>(inside) *
                             (static_cast<double>(time) / static_cast<double>(span.length()));
  }

  const Track& track_;
  const std::span<const Label> labels_;
  const Interval range_;
  Nesting<uint32_t> nesting_;
  std::vector<uint32_t> slots_;  // By type: one more than the index of its sum.
  std::vector<Sum> sums_;
};

std::vector<Sum> SumsOf(const TimelineTrack& track, TimeRange range) {
  const auto to_picos = [&](double ns) {
    return std::llround(std::clamp<double>(track.ToTraceTime(ns), -kMaxPicos, 2 * kMaxPicos));
  };
  const Interval window{to_picos(range.start), to_picos(range.end)};
  const Interval extent = track.facts().extent;
  if (window.end < extent.begin || window.begin > extent.end) return {};
  const Column<Picos>& starts = track.events().start;
  const uint32_t first = std::ranges::lower_bound(starts, window.begin) - starts.begin();
  const uint32_t last = std::ranges::lower_bound(starts, window.end) - starts.begin();

  std::vector<uint32_t> entering;
  for (size_t lane = 0; lane < track.index().lane_count(); ++lane) {
    const std::span<const uint32_t> events = track.index().EventsOf(lane);
    const auto inside = std::ranges::lower_bound(events, first);
    if (inside != events.begin() && track.events().end(inside[-1]) > window.begin) {
      entering.push_back(inside[-1]);
    }
  }
  if (entering.empty() && first == last) return {};
  std::ranges::sort(entering);

  Adder adder(track, window);
  for (const uint32_t event : entering) adder.Add(event, event + 1);
  adder.Add(first, last);
  return std::move(adder).Finish();
}

// Tracks of one layer never show the same work twice.
std::string_view LayerOf(const TimelineTrack& track) {
  if (track.is_derived()) return track.name;
  if (track.plane->kind == Plane::Kind::kHost) return "Threads";
  const bool is_stream = track.plane->kind == Plane::Kind::kGpu && track.facts().is_op_line;
  return is_stream ? std::string_view("Streams") : track.name;
}

std::vector<TableColumn> Columns() {
  return {
      {"name", Unit::kLongText, "The events' name"},
      {"rows", Unit::kText, "Where they lie: on threads, on streams, or on rows of this name"},
      {"kind", Unit::kText, "What they do"},
      {"count", Unit::kCount, "Events that touch the area"},
      {"total_ms", Unit::kMilliseconds, "Their own time within the area, as in the tables of ops"},
      {"self_ms", Unit::kMilliseconds,
       "That time, less that of the events inside them; for ops, of the ops"},
      {"mean_ms", Unit::kMilliseconds, "The total for each event"},
      {"span_ms", Unit::kMilliseconds, "Their width on the timeline, with gaps between kernels"}};
}

}  // namespace

Table TotalsOf(std::span<const TimelineTrack* const> tracks, TimeRange range) {
  std::vector<std::vector<Sum>> by_track(tracks.size());
  ParallelFor(tracks.size(), [&](size_t i) { by_track[i] = SumsOf(*tracks[i], range); });

  using Key = std::tuple<std::string_view, std::string_view, Activity>;
  absl::flat_hash_map<Key, Sum> by_name;
  for (size_t i = 0; i < tracks.size(); ++i) {
    const TimelineTrack& track = *tracks[i];
    const std::string_view layer = LayerOf(track);
    for (const Sum& part : by_track[i]) {
      const EventType& type = track.types()[part.type];
      const std::string_view name = track.is_derived() ? type.long_name : type.name;
      Sum& sum = by_name[Key(name, layer, track.ActivityOfType(part.type))];
      sum.count += part.count;
      sum.total += part.total;
      sum.taken += part.taken;
      sum.span += part.span;
    }
  }

  std::vector<std::pair<Key, Sum>> sorted(by_name.begin(), by_name.end());
  std::ranges::sort(sorted, {},
                    [](const auto& row) { return std::pair(-row.second.self(), row.first); });
  Table table{.columns = Columns()};
  for (const auto& [key, sum] : sorted) {
    const auto& [name, layer, activity] = key;
    table.rows.push_back({name, layer, NameOf(activity), sum.count, ToMs(sum.total),
                          ToMs(sum.self()), ToMs(sum.total) / static_cast<double>(sum.count),
                          ToMs(sum.span)});
  }
  return table;
}

}  // namespace fleetprof
