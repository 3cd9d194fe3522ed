#include "analysis/replay/peers.h"
#include <absl/container/flat_hash_map.h>
#include <algorithm>
#include "base/parallel.h"

namespace fleetprof {
namespace {

using LaneKind = HostGraph::Lane::Kind;

// A lane is slow if it works this share of a step longer than most of its peers.
constexpr double kLeastExcess = 0.02;
// A sample of the peers and their steps gives the median of each use closely enough.
constexpr size_t kMostSampledPeers = 15;
constexpr size_t kMostSampledRows = 63;

double MeanOfKnown(std::span<const double> values) {
  std::vector<double> known;
  std::ranges::copy_if(values, std::back_inserter(known),
                       [](double value) { return !std::isnan(value); });
  return known.empty() ? NAN : Mean(known);
}

}  // namespace

Peers::Peers(const JobGraph& graph, Scope scope)
    : graph_(graph),
      roles_(FindRoles(graph.job)),
      work_(graph.lanes.size()),
      set_of_(graph.lanes.size(), kNoIndex),
      is_slow_(graph.lanes.size()) {
  ParallelFor(graph.lanes.size(), [&](size_t lane) { MeasureWork(lane); });
  std::map<std::pair<Role, LaneKind>, Set> sets;
  for (uint32_t lane = 0; lane < graph.lanes.size(); ++lane) {
    const LaneKind kind = graph.lanes[lane].kind;
    const double mean = MeanOfKnown(work_[lane]);
    // With no steps, each host's work is that of a capture of its own length.
    const bool has_steps = !graph.job.hosts[graph.lanes[lane].host].steps.list.empty();
    if (!has_steps || std::isnan(mean) || (kind == LaneKind::kProducer && mean == 0)) continue;
    sets[{scope == Scope::kRole ? RoleOf(lane) : Role{RoleOf(lane).domain}, kind}].lanes.push_back(
        lane);
  }
  for (auto& [key, set] : sets) {
    if (set.lanes.size() < 2) continue;
    for (const uint32_t lane : set.lanes) set_of_[lane] = sets_.size();
    Compare(sets_.emplace_back(std::move(set)));
  }
}

const Role& Peers::RoleOf(uint32_t lane) const {
  return roles_[graph_.lanes[lane].host][graph_.lanes[lane].unit];
}

bool Peers::Counts(const JobGraph::Lane& lane, uint32_t use) const {
  if (lane.kind == LaneKind::kProducer) return graph_.awaited_uses.contains(use);
  const WorkKind kind = graph_.uses[use].kind;
  return kind != WorkKind::kGc && kind != WorkKind::kCompile && kind != WorkKind::kCheckpoint;
}

void Peers::MeasureWork(uint32_t index) {
  const JobGraph::Lane& lane = graph_.lanes[index];
  std::vector<double>& work = work_[index];
  for (size_t row = 0; row < graph_.hosts[lane.host].rows.size(); ++row)
    work.push_back(graph_.Has(lane, row) ? 0 : NAN);
  graph_.ForEachSlice(index, [&](uint32_t node, uint32_t slice) {
    if (Counts(lane, graph_.slices[slice].use))
      work[graph_.nodes[node].row] += graph_.slices[slice].length;
  });
}

void Peers::Compare(Set& set) {
  std::vector<double> lengths;
  for (const JobGraph::Row& row : graph_.hosts[graph_.lanes[set.lanes[0]].host].rows)
    lengths.push_back(graph_.LengthOf(row));
  set.step = Mean(lengths);

  std::vector<double> means;
  size_t rows = 0;
  for (const uint32_t lane : set.lanes) {
    means.push_back(MeanOfKnown(work_[lane]));
    rows = std::max(rows, work_[lane].size());
  }
  // The lower median of the others, for any lane above it: half of the lanes may be slow.
  std::vector<double> sorted = means;
  const auto usual = sorted.begin() + (std::ssize(sorted) - 2) / 2;
  std::ranges::nth_element(sorted, usual);
  for (size_t i = 0; i < means.size(); ++i) {
    is_slow_[set.lanes[i]] = means[i] - *usual > kLeastExcess * set.step;
    if (!is_slow_[set.lanes[i]]) set.punctual.push_back(set.lanes[i]);
  }

  const auto median_in = [&](std::span<const uint32_t> lanes, size_t row) {
    std::vector<double> known;
    for (const uint32_t lane : lanes) {
      if (row < work_[lane].size() && !std::isnan(work_[lane][row]))
        known.push_back(work_[lane][row]);
    }
    return known.empty() ? *usual : Median(std::move(known));
  };
  for (size_t row = 0; row < rows; ++row) {
    set.typical.push_back(median_in(set.punctual, row));
    set.middle.push_back(median_in(set.lanes, row));
  }

  const size_t peers = std::min(set.punctual.size(), kMostSampledPeers);
  const size_t stride = rows / kMostSampledRows + 1;
  size_t samples = 0;
  absl::flat_hash_map<uint32_t, std::vector<double>> by_use;
  for (size_t i = 0; i < peers; ++i) {
    const uint32_t lane = set.punctual[i * set.punctual.size() / peers];
    std::map<uint32_t, absl::flat_hash_map<uint32_t, double>> by_row;
    graph_.ForEachSlice(lane, [&](uint32_t node, uint32_t slice) {
      const uint32_t row = graph_.nodes[node].row;
      if (row % stride == 0) by_row[row][graph_.slices[slice].use] += graph_.slices[slice].length;
    });
    samples += by_row.size();
    for (const auto& [row, times] : by_row) {
      for (const auto& [use, time] : times) by_use[use].push_back(time);
    }
  }
  for (auto& [use, times] : by_use) {
    times.resize(samples);
    set.typical_by_use[use] = Median(std::move(times));
  }
}

std::vector<double> Peers::ExcessOf(uint32_t lane) const {
  std::vector<double> excess = work_[lane];
  for (size_t row = 0; row < excess.size(); ++row) excess[row] -= SetOf(lane)->typical[row];
  return excess;
}

void Peers::MakeTypical(uint32_t lane, Savings& savings) const {
  if (IsSlow(lane)) Trim(lane, SetOf(lane)->typical, savings);
}

void Peers::MakeEven(Savings& savings) const {
  ParallelFor(graph_.lanes.size(), [&](size_t lane) {
    if (const Set* set = SetOf(lane)) Trim(lane, set->middle, savings);
  });
}

double Peers::Unevenness() const {
  double sum = 0;
  for (const Set& set : sets_) {
    std::vector<double> most(set.middle.size());
    for (const uint32_t lane : set.lanes) {
      for (size_t row = 0; row < work_[lane].size(); ++row)
        most[row] = std::fmax(most[row], work_[lane][row] - set.middle[row]);
    }
    sum += Mean(most) / set.step;
  }
  return sum;
}

void Peers::Trim(uint32_t lane, std::span<const double> limits, Savings& savings) const {
  struct Use {
    uint32_t number;
    double length = 0;
    double excess = 0;
  };
  const std::map<uint32_t, double>& typical = SetOf(lane)->typical_by_use;
  std::vector<uint32_t> slices;
  std::vector<Use> uses;
  uint32_t row = kNoIndex;
  const auto use_of = [&](uint32_t slice) -> Use& {
    const auto known = std::ranges::find(uses, graph_.slices[slice].use, &Use::number);
    return known != uses.end() ? *known : uses.emplace_back(Use{graph_.slices[slice].use});
  };
  // What the uses' own excess does not account for is taken from all of them alike.
  const auto trim_row = [&] {
    if (slices.empty()) return;
    const double wanted = work_[lane][row] - limits[row];
    for (const uint32_t slice : slices) use_of(slice).length += graph_.slices[slice].length;
    double explained = 0;
    for (Use& use : uses) {
      const auto peers = typical.find(use.number);
      explained += use.excess =
          std::max(use.length - (peers == typical.end() ? 0 : peers->second), 0.0);
    }
    const double of_excess = wanted < explained ? wanted / explained : 1;
    const double of_rest =
        wanted > explained ? (wanted - explained) / (work_[lane][row] - explained) : 0;
    for (const uint32_t slice : slices) {
      const Use& use = use_of(slice);
      savings.by_slice[slice] = graph_.slices[slice].length *
                                (of_excess * use.excess + of_rest * (use.length - use.excess)) /
                                use.length;
    }
    slices.clear();
    uses.clear();
  };
  graph_.ForEachSlice(lane, [&](uint32_t node, uint32_t slice) {
    if (graph_.nodes[node].row != row) trim_row();
    row = graph_.nodes[node].row;
    if (work_[lane][row] > limits[row] && graph_.slices[slice].length > 0 &&
        Counts(graph_.lanes[lane], graph_.slices[slice].use))
      slices.push_back(slice);
  });
  trim_row();
}

}  // namespace fleetprof
