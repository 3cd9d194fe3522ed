#include "timeline/totals.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.h"

namespace fleetprof {
namespace {

struct Sum {
  uint32_t type = 0;
  uint64_t count = 0;
  double total = 0;
  double self = 0;
};

// Is given events in the track's order. Each takes its time from the innermost one around it.
class Adder {
 public:
  Adder(const TimelineTrack& track, Interval range)
      : track_(track.events()), range_(range), slots_(track.types().size()) {}

  void Add(uint32_t event) {
    const Picos end = track_.end(event);
    const Picos from = std::max(track_.start[event], range_.begin);
    const Picos until = std::max(from, std::min(end, range_.end));
    uint32_t& slot = slots_[track_.type[event]];
    if (slot == 0) {
      sums_.push_back({.type = track_.type[event]});
      slot = sums_.size();
    }
    Sum& sum = sums_[slot - 1];
    ++sum.count;
    sum.total += static_cast<double>(until - from);
    sum.self += static_cast<double>(until - from);

    while (!open_.empty() && open_.back().end < end) open_.pop_back();
    if (!open_.empty() && until > open_.back().covered_until) {
      Open& parent = open_.back();
      sums_[parent.sum].self -= static_cast<double>(until - std::max(from, parent.covered_until));
      parent.covered_until = until;
    }
    open_.push_back({end, from, slot - 1});
  }

  std::vector<Sum> Finish() && { return std::move(sums_); }

 private:
  struct Open {
    Picos end;
    Picos covered_until;
    uint32_t sum;
  };

  const Track& track_;
  const Interval range_;
  std::vector<uint32_t> slots_;  // By type: one more than the index of its sum.
  std::vector<Sum> sums_;
  std::vector<Open> open_;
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
  for (const uint32_t event : entering) adder.Add(event);
  for (uint32_t event = first; event < last; ++event) adder.Add(event);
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
  return {{"name", Unit::kLongText, "The events' name"},
          {"rows", Unit::kText, "Where they lie: on threads, on streams, or on rows of this name"},
          {"kind", Unit::kText, "What they do"},
          {"count", Unit::kCount, "Events that touch the area"},
          {"total_ms", Unit::kMilliseconds, "Their time within the area"},
          {"self_ms", Unit::kMilliseconds, "That time, less the time of the events inside them"},
          {"mean_ms", Unit::kMilliseconds, "The total for each event"}};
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
      sum.self += part.self;
    }
  }

  std::vector<std::pair<Key, Sum>> sorted(by_name.begin(), by_name.end());
  std::ranges::sort(sorted, {},
                    [](const auto& row) { return std::pair(-row.second.self, row.first); });
  Table table{.columns = Columns()};
  for (const auto& [key, sum] : sorted) {
    const auto& [name, layer, activity] = key;
    table.rows.push_back({name, layer, NameOf(activity), sum.count, ToMs(sum.total), ToMs(sum.self),
                          ToMs(sum.total) / static_cast<double>(sum.count)});
  }
  return table;
}

}  // namespace fleetprof
