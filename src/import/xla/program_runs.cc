#include "import/xla/program_runs.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "model/tracks.h"

namespace fleetprof {
namespace {

constexpr size_t kFewestRuns = 3;

// A program's name alone is not enough: JAX compiles one function anew for each shape.
using ProgramKey = std::pair<std::string_view, uint64_t>;

// Finds one program's runs from its ops alone, which it is shown twice, in order.
class RunFinder {
 public:
  struct Op {
    size_t count = 0;
    double pauses_before = 0;
  };

  Op& OpCalled(std::string_view name) { return ops_[name]; }

  void Count(Op& op, Interval span) {
    ++op.count;
    if (busy_until_) op.pauses_before += std::max<Picos>(span.begin - *busy_until_, 0);
    busy_until_ = std::max(busy_until_.value_or(span.end), span.end);
  }

  // Of the ops that occur about once a run, the one after the longest pauses opens it.
  void ChooseOpeningOp() {
    size_t rarest = SIZE_MAX;  // Ops in a loop occur more often.
    size_t seldom = 0;
    for (const auto& [name, op] : ops_) {
      seldom += op.count < kFewestRuns;
      if (op.count >= kFewestRuns) rarest = std::min(rarest, op.count);
    }
    // Were most ops seen only once or twice, the repeats would be one run's loop.
    if (seldom * 2 > ops_.size()) return;
    for (const auto& [name, op] : ops_) {
      // The capture's edges cost an op at most two occurrences.
      if (op.count < rarest || op.count - rarest > 2) continue;
      if (opening_ == nullptr || op.pauses_before > opening_->pauses_before) opening_ = &op;
    }
  }

  void Split(const Op& op, Interval span) {
    if (&op == opening_) {
      runs_.push_back(span);
      ops_in_previous_run_ = std::exchange(ops_in_run_, 0);
    }
    if (runs_.empty()) return;
    runs_.back().end = std::max(runs_.back().end, span.end);
    ++ops_in_run_;
  }

  std::vector<Interval> TakeWholeRuns() {
    if (ops_in_run_ < ops_in_previous_run_) runs_.pop_back();
    return std::move(runs_);
  }

 private:
  std::map<std::string_view, Op> ops_;
  std::optional<Picos> busy_until_;
  const Op* opening_ = nullptr;
  std::vector<Interval> runs_;
  size_t ops_in_run_ = 0;
  size_t ops_in_previous_run_ = 0;
};

std::map<ProgramKey, std::vector<Interval>> RunsFromOps(const Trace& trace, const Labels& labels) {
  const Plane& plane = labels.PlaneOfUnit(0);
  std::vector<LabelledTrack> tracks = LabelledTracks(trace, labels);
  std::erase_if(tracks, [&](const LabelledTrack& labelled) { return labelled.plane != &plane; });

  const ProgramNames names(plane);
  std::map<ProgramKey, RunFinder> finders;
  std::vector<std::pair<RunFinder*, RunFinder::Op*>> by_type(plane.types.size());
  const auto show_ops = [&](auto method) {
    const auto is_own_op = [](const Label& label) { return label.is_op && label.unit == 0; };
    ForEachInOrder(tracks, is_own_op, [&](const LabelledTrack& labelled, size_t event) {
      const Track& track = *labelled.track;
      auto& [finder, op] = by_type[track.type[event]];
      if (finder == nullptr) {
        const EventType& type = plane.types[track.type[event]];
        finder = &finders[{names.Of(type), type.program_id.value_or(0)}];
        // By the event's own name, since on a GPU one op may launch several kernels.
        op = &finder->OpCalled(type.long_name);
      }
      (finder->*method)(*op, {track.start[event], track.end(event)});
    });
  };
  show_ops(&RunFinder::Count);
  for (auto& [key, finder] : finders) finder.ChooseOpeningOp();
  show_ops(&RunFinder::Split);

  std::map<ProgramKey, std::vector<Interval>> runs;
  for (auto& [key, finder] : finders) runs[key] = finder.TakeWholeRuns();
  return runs;
}

std::map<ProgramKey, std::vector<Interval>> RunsByProgram(const Trace& trace,
                                                          const Labels& labels) {
  const Plane& plane = labels.PlaneOfUnit(0);
  // A TPU records the runs themselves.
  const Track* modules = plane.kind == Plane::Kind::kTpu ? plane.FindTrack("XLA Modules") : nullptr;
  if (modules == nullptr) return RunsFromOps(trace, labels);
  std::map<ProgramKey, std::vector<Interval>> runs;
  std::vector<std::vector<Interval>*> by_type(plane.types.size());
  for (size_t i = 0; i < modules->size(); ++i) {
    std::vector<Interval>*& own = by_type[modules->type[i]];
    if (own == nullptr) own = &runs[SplitModuleName(plane.types[modules->type[i]].long_name)];
    own->push_back({modules->start[i], modules->end(i)});
  }
  return runs;
}

}  // namespace

std::pair<std::string_view, uint64_t> SplitModuleName(std::string_view name) {
  const size_t open = name.rfind('(');
  uint64_t id = 0;
  if (open != std::string_view::npos) std::from_chars(name.begin() + open + 1, name.end(), id);
  return {name.substr(0, open), id};
}

ProgramNames::ProgramNames(const Plane& plane) {
  const Track* modules = plane.FindTrack("XLA Modules");
  if (modules == nullptr) return;
  std::vector<bool> is_seen(plane.types.size());
  for (const uint32_t type : modules->type) {
    if (is_seen[type]) continue;
    is_seen[type] = true;
    const auto [name, id] = SplitModuleName(plane.types[type].long_name);
    by_id_.try_emplace(id, name);
  }
}

std::string_view ProgramNames::Of(const EventType& op) const {
  if (!op.hlo_module.empty() || !op.program_id) return op.hlo_module;
  const auto found = by_id_.find(*op.program_id);
  return found == by_id_.end() ? std::string_view() : found->second;
}

ProgramRuns FindProgramRuns(const Trace& trace, const Labels& labels) {
  ProgramRuns best;
  if (labels.unit_count() == 0) return best;
  std::pair<bool, Picos> best_rank;
  for (auto& [key, runs] : RunsByProgram(trace, labels)) {
    // Stray copies belong to no program, and their "runs" span everything.
    const std::pair rank(!key.first.empty(), CoveredLength({runs.begin(), runs.end()}));
    if (runs.size() < kFewestRuns || rank <= best_rank) continue;
    best_rank = rank;
    best = {key.first.empty() ? "the same ops" : std::string(key.first), std::move(runs)};
  }
  return best;
}

}  // namespace fleetprof
