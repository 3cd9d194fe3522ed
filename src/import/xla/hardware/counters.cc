#include "import/xla/hardware/counters.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.h"
#include "model/host_slice.h"

namespace fleetprof {
namespace {

using Arguments = std::span<const ArgumentView>;

constexpr std::string_view kValue = "counter_value";
constexpr std::string_view kDescription = "performance_counter_description";
constexpr std::string_view kSet = "performance_counter_sets";

bool IsNumber(const ArgumentView& argument) {
  return argument.Text().empty() && std::isfinite(argument.Number().value_or(NAN));
}

// Collects the series of one track.
class TrackCounters {
 public:
  TrackCounters(const Trace& trace, size_t plane, size_t track)
      : trace_(trace), plane_(plane), track_(track) {}

  absl::Status ReadValues() {
    constexpr std::string_view kWanted[] = {kValue, kDescription, kSet};
    const auto add = [&](uint32_t type, std::optional<Picos> time, Arguments found) {
      if (!IsNumber(found[0])) return;
      CounterSeries& series = SeriesOf(type, kValue, false);
      if (series.description.empty()) series.description = ToValidUtf8(found[1].Text());
      if (series.set.empty()) series.set = ToValidUtf8(found[2].Text());
      series.readings.push_back({time, found[0]});
    };
    FP_RETURN_IF_ERROR(trace_.VisitEvents(plane_, track_, kWanted, [&](size_t i, Arguments found) {
      add(track().type[i], track().start[i], found);
    }));
    return trace_.VisitAggregated(plane_, track_, kWanted, [&](size_t i, Arguments found) {
      add(track().aggregated[i].type, std::nullopt, found);
    });
  }

  absl::Status ReadSamples() {
    FP_ASSIGN_OR_RETURN(const std::set<std::string> names, NamesOfNumbers());
    const std::vector<std::string_view> wanted(names.begin(), names.end());
    return trace_.VisitEvents(plane_, track_, wanted, [&](size_t event, Arguments found) {
      const bool has_several = std::ranges::count_if(found, IsNumber) > 1;
      for (size_t i = 0; i < found.size(); ++i) {
        if (!IsNumber(found[i])) continue;
        SeriesOf(track().type[event], wanted[i], has_several)
            .readings.push_back({track().start[event], found[i]});
      }
    });
  }

  void MoveTo(std::vector<CounterSeries>& all) {
    for (auto& [name, series] : by_name_) {
      std::ranges::stable_sort(series.readings, {}, &CounterReading::time);
      all.push_back(std::move(series));
    }
  }

 private:
  const Track& track() const { return trace_.planes[plane_].tracks[track_]; }

  // A sample's argument may have any name, which the first event of its type shows.
  absl::StatusOr<std::set<std::string>> NamesOfNumbers() const {
    std::set<std::string> names;
    absl::flat_hash_set<uint32_t> seen;
    for (size_t event = 0; event < track().size(); ++event) {
      if (!seen.insert(track().type[event]).second) continue;
      FP_ASSIGN_OR_RETURN(const std::vector<Argument> arguments,
                          trace_.details->Arguments(plane_, track_, track().StoredIndex(event)));
      for (const Argument& argument : arguments) {
        if (argument.View().Number()) names.insert(argument.name);
      }
    }
    return names;
  }

  // `argument` must stay at its address while this track is read.
  CounterSeries& SeriesOf(uint32_t type, std::string_view argument, bool named_by_argument) {
    CounterSeries*& series = by_type_[{type, named_by_argument ? argument.data() : nullptr}];
    if (series == nullptr) {
      std::string name(trace_.planes[plane_].types[type].long_name);
      if (named_by_argument) name += fmt::format(": {}", argument);
      series = &by_name_.try_emplace(name, CounterSeries{plane_, track_, name}).first->second;
    }
    return *series;
  }

  const Trace& trace_;
  size_t plane_;
  size_t track_;
  std::map<std::string, CounterSeries> by_name_;
  absl::flat_hash_map<std::pair<uint32_t, const void*>, CounterSeries*> by_type_;
};

}  // namespace

absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const Trace& trace) {
  std::vector<CounterSeries> all;
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    const bool has_values = trace.details->MayHave(p, kValue);
    for (size_t t = 0; t < trace.planes[p].tracks.size(); ++t) {
      TrackCounters counters(trace, p, t);
      if (trace.planes[p].tracks[t].name == kPeriodicCountersLine) {
        FP_RETURN_IF_ERROR(counters.ReadSamples());
      } else if (has_values) {
        FP_RETURN_IF_ERROR(counters.ReadValues());
      }
      counters.MoveTo(all);
    }
  }
  return all;
}

absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const HostSlice& host) {
  FP_ASSIGN_OR_RETURN(std::vector<CounterSeries> all, ReadCounters(host.trace));
  if (!host.steps) return all;
  for (CounterSeries& series : all) {
    const Windows& window = host.WindowOf(series.plane);
    std::erase_if(series.readings, [&](const CounterReading& reading) {
      return !reading.time || !window.Holds(*reading.time);
    });
  }
  std::erase_if(all, [](const CounterSeries& series) { return series.readings.empty(); });
  return all;
}

}  // namespace fleetprof
