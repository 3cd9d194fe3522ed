#include "timeline/host_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/spill.h"
#include "model/importer.h"
#include "timeline/track_order.h"

namespace fleetprof {
namespace {

RowPlane PlaneOf(const Trace& trace, size_t index) {
  return {static_cast<uint32_t>(index), trace.planes[index].name, trace.planes[index].kind};
}

// The track has events.
TrackRow Indexed(RowFacts facts, std::shared_ptr<const Track> track, RowTypes types) {
  const auto events = std::make_shared<const RowEvents>(std::move(track), std::move(types));
  facts.extent = {events->index.first_start(), events->index.last_end()};
  facts.lane_sizes = events->LaneSizes();
  return {std::move(facts), events};
}

TrackRow RowOfTrack(const std::shared_ptr<const HostModel>& host, TrackPlace place) {
  const Plane& plane = host->trace.planes[place.plane];
  const Track& track = plane.tracks[place.track];
  return Indexed({.name = track.name.empty() ? fmt::format("line {}", track.id) : track.name,
                  .plane = PlaneOf(host->trace, place.plane),
                  .stored_track = static_cast<uint32_t>(place.track),
                  .kind = KindOfStoredRow(plane, track),
                  .runs_ops = host->RunsOps(place.plane, place.track),
                  .is_op_line = track.role == TrackRole::kOps},
                 {host, &track}, {plane.types, host->LabelsOf(place.plane, place.track), host});
}

TrackRow RowOfSpans(DerivedRow row, std::optional<RowPlane> plane) {
  const auto held = std::make_shared<std::pair<Spans, std::vector<Label>>>();
  auto& [spans, labels] = *held;
  spans = std::move(row.spans);
  for (const Activity activity : spans.activities)
    labels.push_back({.activity = activity, .is_kernel = row.kind == RowKind::kOps});
  return Indexed({.name = spans.track.name, .plane = std::move(plane), .kind = row.kind},
                 {held, &spans.track}, {spans.names.types, labels, held});
}

// Of the readings that have both a time and a value; nothing if none has.
template <typename Readings, typename ReadingOf>
std::optional<CounterIndex> IndexOf(const Readings& readings, const ReadingOf& reading_of) {
  SpillVector<Picos> times;
  SpillVector<double> values;
  for (const auto& reading : readings) {
    const auto [time, value] = reading_of(reading);
    if (!time || !value) continue;
    times.push_back(*time);
    values.push_back(static_cast<double>(*value));
  }
  if (times.empty()) return std::nullopt;
  return CounterIndex(std::move(times), std::move(values));
}

absl::Status AddMemory(const HostModel& host, RowSet& derived) {
  FP_ASSIGN_OR_RETURN(const std::vector<Allocator> allocators, host.importer->ReadAllocators(host));
  for (const Allocator& allocator : allocators) {
    std::optional<CounterIndex> used = IndexOf(allocator.samples, [](const MemorySample& sample) {
      return std::pair(std::optional(sample.time), sample.UsedBytes());
    });
    if (used) derived.counters.push_back({allocator.name, {}, true, *std::move(used)});
  }
  return absl::OkStatus();
}

void AddQueueDepths(const Trace& trace, const DeviceQueues& device, RowSet& derived) {
  for (const LaunchQueue& queue : device.queues) {
    auto [times, depths] = DepthsOf(queue, trace.begin);
    if (times.empty()) continue;
    derived.counters.push_back(
        {queue.name.empty() ? "Queue depth" : fmt::format("{} queue depth", queue.name),
         PlaneOf(trace, device.plane),
         false,
         {std::move(times), std::move(depths)}});
  }
}

absl::Status AddCounters(const HostModel& host, RowSet& derived) {
  FP_ASSIGN_OR_RETURN(const std::vector<CounterSeries> all, host.importer->ReadCounters(host));
  for (const CounterSeries& series : all) {
    std::optional<CounterIndex> index = IndexOf(series.readings, [](const CounterReading& reading) {
      return std::pair(reading.time, reading.value.Number());
    });
    if (!index) continue;
    derived.counters.push_back(
        {series.name, PlaneOf(host.trace, series.plane), false, *std::move(index)});
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<uint32_t> RowEvents::LaneSizes() const {
  std::vector<uint32_t> sizes(index.lane_count());
  for (size_t lane = 0; lane < sizes.size(); ++lane) sizes[lane] = index.EventsOf(lane).size();
  return sizes;
}

RowSet TracksOf(const std::shared_ptr<const HostModel>& host) {
  const std::vector<TrackPlace> places = TracksInDisplayOrder(*host);
  // The longest first, so that no core is left with one at the end.
  std::vector<size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](size_t i) {
    return host->trace.planes[places[i].plane].tracks[places[i].track].size();
  });
  RowSet tracks{.rows = std::vector<TrackRow>(places.size())};
  ParallelFor(order.size() + 1, [&](size_t i) {
    if (i == order.size()) {
      tracks.density = Density::Of(host->trace);
    } else {
      tracks.rows[order[i]] = RowOfTrack(host, places[order[i]]);
    }
  });
  return tracks;
}

void AddStepsRow(const Trace& trace, const HostSteps& steps, RowSet& tracks) {
  if (std::optional<DerivedRow> row = DeriveSteps(trace, steps)) {
    tracks.rows.insert(tracks.rows.begin(), RowOfSpans(*std::move(row), std::nullopt));
  }
}

RowSet DerivedRowsOf(const HostModel& host, const HostSteps& steps,
                     const absl::StatusOr<OpOrigins>& origins) {
  RowSet derived;
  const auto note = [&](std::string_view what, const absl::Status& status) {
    if (!status.ok()) derived.problems.push_back(MessageOf(WithContext(what, status)));
  };
  absl::StatusOr<std::vector<DerivedRow>> made =
      origins.ok() ? DeriveOpRows(host, steps, *origins) : origins.status();
  note("no rows of ops, scopes or source lines", made.status());
  std::vector<DerivedRow> rows = std::move(made).value_or(std::vector<DerivedRow>());
  for (const DeviceQueues& device : FindLaunchQueues(host)) {
    if (std::optional<DerivedRow> gaps = DeriveGaps(device)) rows.push_back(*std::move(gaps));
    AddQueueDepths(host.trace, device, derived);
  }
  std::ranges::stable_sort(rows, {}, &DerivedRow::plane);
  derived.rows.resize(rows.size());
  ParallelFor(rows.size(), [&](size_t i) {
    RowPlane plane = PlaneOf(host.trace, rows[i].plane);
    derived.rows[i] = RowOfSpans(std::move(rows[i]), std::move(plane));
  });
  note("no rows of memory", AddMemory(host, derived));
  note("no rows of counters", AddCounters(host, derived));
  return derived;
}

}  // namespace fleetprof
