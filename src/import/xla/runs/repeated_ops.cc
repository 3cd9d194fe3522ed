#include "import/xla/runs/repeated_ops.h"

#include <map>

#include "model/tracks.h"

namespace fleetprof {
namespace {

// Finds one program's runs from its ops alone, which it is shown twice, in order.
class RunFinder {
 public:
  struct Repeat {
    size_t count = 0;
    double pauses_before = 0;
  };

  Repeat& OpCalled(std::string_view name) { return ops_[name]; }

  void Count(Repeat& op, Interval span) {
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

  void Split(const Repeat& op, Interval span) {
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
  std::map<std::string_view, Repeat> ops_;
  std::optional<Picos> busy_until_;
  const Repeat* opening_ = nullptr;
  std::vector<Interval> runs_;
  size_t ops_in_run_ = 0;
  size_t ops_in_previous_run_ = 0;
};

}  // namespace

SpillVector<ProgramRun> FindRunsByRepeats(const HostModel& model) {
  const size_t index = model.units[0].plane;
  const Plane& plane = model.trace.planes[index];
  std::vector<LabelledTrack> tracks = LabelledTracks(model);
  std::erase_if(tracks, [&](const LabelledTrack& labelled) { return labelled.plane != &plane; });
  // A program's name alone is not enough: JAX compiles one function anew for each shape.
  std::map<std::pair<std::string_view, std::optional<uint64_t>>, RunFinder> finders;
  std::vector<std::pair<RunFinder*, RunFinder::Repeat*>> by_type(plane.types.size());
  const auto show_ops = [&](auto method) {
    const auto is_own_op = [](const Label& label) { return label.is_op && label.unit == 0; };
    ForEachInOrder(tracks, is_own_op, [&](const LabelledTrack& labelled, size_t event) {
      auto& [finder, op] = by_type[labelled.track->type[event]];
      if (finder == nullptr) {
        const EventType& type = labelled.TypeOf(event);
        finder = &finders[{type.program, type.program_id}];
        // By the event's own name, since on a GPU one op may launch several kernels.
        op = &finder->OpCalled(type.long_name);
      }
      (finder->*method)(*op, labelled.SpanOf(event));
    });
  };
  show_ops(&RunFinder::Count);
  for (auto& [program, finder] : finders) finder.ChooseOpeningOp();
  show_ops(&RunFinder::Split);
  SpillVector<ProgramRun> runs;
  for (auto& [program, finder] : finders) {
    for (const Interval span : finder.TakeWholeRuns())
      runs.push_back({program.first, program.second, index, span});
  }
  return runs;
}

}  // namespace fleetprof
