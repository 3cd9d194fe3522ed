#include "analysis/host/self_time.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <tuple>

#include "model/numbers.h"
#include "import/xla/program_runs.h"
#include "analysis/host/track_meter.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// Sums over all tracks. A program may have tens of thousands of ops on each device, so they are
// gathered by views of their names, and only then copied and put in order.
class OpSums {
 public:
  explicit OpSums(size_t units) : units_(units) {}

  void Add(std::string_view program, std::string_view name, const Label& label,
           const TypeTime& time, double ms_a_step) {
    const auto [entry, is_new] =
        places_.try_emplace(std::tuple(name, program, label.activity), ops_.size());
    if (is_new) ops_.push_back({name, program, {.activity = label.activity}});
    Op& op = ops_[entry->second];
    op.time.count += time.count;
    op.time.self_ms += ToMs(time.self);
    if (time.self_in_steps <= 0 || label.activity == Activity::kCollective) return;
    shares_.push_back({label.unit, ms_a_step, op.last_share});
    op.last_share = shares_.size() - 1;
  }

  void WriteTo(SelfTimes& times) const {
    std::vector<size_t> order(ops_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t op) { return ops_[op].name; });
    if (units_ > 1) times.units.resize(units_);
    std::map<std::string_view, std::vector<size_t>> by_program;
    for (auto first = order.begin(), last = first; first != order.end(); first = last) {
      const std::string_view name = ops_[*first].name;
      last = std::find_if(first, order.end(), [&](size_t op) { return ops_[op].name != name; });
      WriteContributors({first, last}, times);
      for (const size_t op : std::span(first, last)) by_program[ops_[op].program].push_back(op);
    }
    for (const auto& [program, ops] : by_program) {
      for (const size_t op : ops) {
        OpId id{std::string(program), std::string(ops_[op].name)};
        OpTime& sum = times.ops.try_emplace(times.ops.end(), std::move(id))->second;
        const OpTime& own = ops_[op].time;
        sum = {own.activity, sum.count + own.count, sum.self_ms + own.self_ms};
      }
    }
  }

 private:
  static constexpr size_t kNoShare = SIZE_MAX;

  // What an op takes on one track. They are chained, since a table of all ops by all units may be
  // huge and nearly empty.
  struct Share {
    int32_t unit;
    double ms_a_step;
    size_t previous;
  };

  struct Op {
    std::string_view name;
    std::string_view program;
    OpTime time;
    size_t last_share = kNoShare;  // Only contributors have any.
  };

  // A contributor has no program, so it stands for all ops of one name.
  void WriteContributors(std::span<const size_t> namesakes, SelfTimes& times) const {
    const std::string name(ops_[namesakes[0]].name);
    std::vector<double> sums(units_);
    for (const size_t op : namesakes) {
      if (ops_[op].last_share == kNoShare) continue;
      double& mean = times.contributors[{Contributor::Place::kOp, name, ops_[op].time.activity}];
      for (size_t i = ops_[op].last_share; i != kNoShare; i = shares_[i].previous) {
        sums[shares_[i].unit] += shares_[i].ms_a_step;
        mean += shares_[i].ms_a_step / units_;
      }
    }
    std::vector<double> sorted = sums;
    std::ranges::sort(sorted);
    for (size_t unit = 0; unit < times.units.size(); ++unit) {
      UnitExcess& excess = times.units[unit];
      const double others = MedianOfOthers(sorted, sums[unit]);
      excess.total_ms += sums[unit] - others;
      if (sums[unit] - others <= excess.op_ms - excess.others_op_ms) continue;
      excess = {excess.total_ms, name, sums[unit], others};
    }
  }

  const size_t units_;
  absl::flat_hash_map<std::tuple<std::string_view, std::string_view, Activity>, size_t> places_;
  std::vector<Op> ops_;
  std::deque<Share> shares_;
};

}  // namespace

std::string_view NameOf(Contributor::Place place) {
  constexpr std::string_view kNames[] = {"step thread", "op", "python", "other thread"};
  return kNames[static_cast<size_t>(place)];
}

SelfTimes MeasureSelfTimes(const Trace& trace, const Labels& labels, const HostSteps& steps,
                           std::span<const Overrun> overruns) {
  const std::vector<LabelledTrack> tracks = LabelledTracks(trace, labels);
  const StepRange whole = steps.Whole();
  std::vector<std::vector<TypeTime>> measured(tracks.size());
  ParallelFor(tracks.size(), [&](size_t i) {
    const Steps& own = steps.On(tracks[i].plane - trace.planes.data());
    measured[i] = MeterTrack(trace, tracks[i], overruns, own.Span(whole));
  });

  const double whole_steps = std::ranges::count(steps.list, false, &Step::cut);
  OpSums ops(labels.unit_count());
  SelfTimes times;
  std::map<const Plane*, ProgramNames> programs;
  for (size_t i = 0; i < tracks.size(); ++i) {
    const Plane& plane = *tracks[i].plane;
    const ProgramNames& names = programs.try_emplace(&plane, plane).first->second;
    for (const TypeTime& time : measured[i]) {
      const double ms = ToMs(time.self_in_steps / whole_steps);
      if (const EventType& type = plane.types[time.type]; time.IsOp()) {
        ops.Add(names.Of(type), OpName(type), tracks[i].labels[time.type], time, ms);
      } else if (const std::optional<Contributor> contributor = ContributorOf(tracks[i], time)) {
        times.contributors[*contributor] += ms;
      }
    }
  }
  ops.WriteTo(times);
  return times;
}

}  // namespace fleetprof
