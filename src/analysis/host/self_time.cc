#include "analysis/host/self_time.h"

#include <deque>

#include "model/numbers.h"

namespace fleetprof {
namespace {

// Sums over all tracks.
class OpSums {
 public:
  OpSums(const HostModel& model, std::vector<OpTimes>& by_op, bool has_steps)
      : model_(model), has_steps_(has_steps), by_op_(by_op), sums_(model.ops.size()) {
    by_op.assign(model.ops.size(), {});
  }

  void Add(const Label& label, const TypeTimes& times, double ms_a_step) {
    Sum& sum = sums_[label.op];
    OpTimes& op = by_op_[label.op];
    // An op's kernels may do different things.
    if (times.all.self > sum.longest_part)
      std::tie(op.activity, sum.longest_part) = std::pair(label.activity, times.all.self);
    op.is_bare_kernel = label.is_bare_kernel;
    op.all.Add(times.all);
    op.in_steps.Add(has_steps_ ? times.inside : times.all);
    if (ms_a_step <= 0 || label.unit < 0 || label.activity == Activity::kCollective) return;
    shares_.push_back({label.unit, ms_a_step, sum.last_share});
    sum.last_share = shares_.size() - 1;
  }

  void WriteTo(SelfTimes& times) const {
    const std::vector<Op>& ops = model_.ops;
    if (model_.units.size() > 1) times.units.resize(model_.units.size());
    for (size_t first = 0, last = 0; first < ops.size(); first = last) {
      for (; last < ops.size() && ops[last].name == ops[first].name; ++last) {
        if (sums_[last].longest_part < 0) continue;
        const Op& op = ops[last];
        const OpTimes& timed = by_op_[last];
        const OpTime own{timed.activity, timed.Executions(timed.all), ToMs(timed.all.self)};
        OpTime& sum =
            times.ops
                .try_emplace(times.ops.end(),
                             Op{.place = op.place, .name = op.name, .program = op.program})
                ->second;
        sum = {own.self_ms >= sum.self_ms ? own.activity : sum.activity, sum.count + own.count,
               sum.self_ms + own.self_ms};
      }
      WriteContributors(ops[first].name, std::span(sums_).subspan(first, last - first), times);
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

  struct Sum {
    double longest_part = -1;      // Negative until the op is seen.
    size_t last_share = kNoShare;  // Only contributors have any.
  };

  // A contributor has no program, so it stands for all ops of one name.
  void WriteContributors(const std::string& name, std::span<const Sum> namesakes,
                         SelfTimes& times) const {
    if (std::ranges::all_of(namesakes, [](const Sum& op) { return op.last_share == kNoShare; }))
      return;
    const size_t units = model_.units.size();
    std::vector<double> sums(units);
    for (const Sum& op : namesakes) {
      if (op.last_share == kNoShare) continue;
      double& mean =
          times.contributors[{Contributor::Place::kOp, name, by_op_[&op - sums_.data()].activity}];
      for (size_t i = op.last_share; i != kNoShare; i = shares_[i].previous) {
        sums[shares_[i].unit] += shares_[i].ms_a_step;
        mean += shares_[i].ms_a_step / units;
      }
    }
    std::vector<double> sorted = sums;
    std::ranges::sort(sorted);
    for (size_t unit = 0; unit < times.units.size(); ++unit) {
      UnitExcess& excess = times.units[unit];
      const double others = MedianOfOthers(sorted, sums[unit]);

      if (sums[unit] - others <= excess.op_ms - excess.others_op_ms) continue;
      excess = {name, sums[unit], others};
    }
  }

  const HostModel& model_;
  const bool has_steps_;
  // Both lie beside the model's ops.
  std::vector<OpTimes>& by_op_;
  std::vector<Sum> sums_;
  std::deque<Share> shares_;
};

}  // namespace

std::string_view NameOf(Contributor::Place place) {
  constexpr std::string_view kNames[] = {"step thread", "op", "python", "other thread"};
  return kNames[static_cast<size_t>(place)];
}

std::optional<Contributor> ContributorOf(const LabelledTrack& labelled, const TypeTimes& times) {
  using Place = Contributor::Place;
  const Label& label = labelled.labels[times.type];
  const EventType& type = labelled.plane->types[times.type];
  if (labelled.plane->kind != Plane::Kind::kHost || (label.is_op && label.unit >= 0) ||
      times.inside.self <= 0 || label.activity == Activity::kStep ||
      label.activity == Activity::kCollective) {
    return std::nullopt;
  }
  // A GPU's runtime waits there because the GPU is busy, which holds nothing up.
  if (label.call == ThreadCall::kSync && type.has_correlation_id) return std::nullopt;
  if (label.is_python_frame)
    return Contributor{Place::kPythonFunction, std::string(type.scope), label.activity};
  return Contributor{labelled.drives_steps() ? Place::kStepThread : Place::kOtherThread,
                     std::string(type.long_name), label.activity};
}

SelfTimes MeasureSelfTimes(const HostModel& model, const HostSteps& steps,
                           std::vector<OpTimes>& by_op) {
  const std::vector<LabelledTrack> tracks = LabelledTracks(model);
  const StepRange range = steps.Measured();
  const auto measured =
      MeterTracks(tracks, steps, [&](const Steps& own) { return Periods{own.WindowsOf(range)}; });
  const double step_count = std::max<double>(steps.Count(range), 1);
  OpSums ops(model, by_op, steps.Count(range) > 0);
  SelfTimes times;
  for (size_t i = 0; i < tracks.size(); ++i) {
    for (const TypeTimes& each : measured[i]) {
      const double ms = ToMs(each.inside.self / step_count);
      if (const Label& label = tracks[i].labels[each.type]; label.is_op) ops.Add(label, each, ms);
      if (const std::optional<Contributor> span = ContributorOf(tracks[i], each))
        times.contributors[*span] += ms;
    }
  }
  ops.WriteTo(times);
  return times;
}

}  // namespace fleetprof
