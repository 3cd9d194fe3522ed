#include "analysis/program_runs.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace fleetprof {
namespace {

constexpr size_t kFewestRuns = 3;

struct Op {
  Interval span;
  uint32_t name;  // Numbered within its program.
};

struct Program {
  std::map<std::string_view, uint32_t> op_numbers;
  std::vector<Op> ops;
};

// A program's name alone is not enough: JAX compiles one function anew for each shape.
using ProgramKey = std::pair<std::string_view, uint64_t>;

std::map<ProgramKey, Program> OpsByProgram(const Trace& trace, const Labels& labels) {
  const Plane& plane = labels.PlaneOfUnit(0);
  const size_t plane_index = &plane - trace.planes.data();
  const ProgramNames names(plane);
  std::map<ProgramKey, Program> programs;
  std::vector<std::pair<Program*, uint32_t>> known(plane.types.size());
  for (size_t t = 0; t < plane.tracks.size(); ++t) {
    const Track& track = plane.tracks[t];
    const std::span<const Label> label_of = labels.Of(plane_index, t);
    for (size_t i = 0; i < track.size(); ++i) {
      const Label& label = label_of[track.type[i]];
      if (!label.is_op || label.unit != 0) continue;
      auto& [program, number] = known[track.type[i]];
      if (program == nullptr) {
        const EventType& type = plane.types[track.type[i]];
        program = &programs[{names.Of(type), type.program_id.value_or(0)}];
        // On a GPU one op may launch several kernels.
        number = program->op_numbers.try_emplace(type.long_name, program->op_numbers.size())
                     .first->second;
      }
      program->ops.push_back({{track.start[i], track.end(i)}, number});
    }
  }
  return programs;
}

// The op that opens a run: of those that occur about once a run, the one after the longest pauses.
std::optional<uint32_t> FindOpeningOp(const Program& program) {
  std::vector<size_t> counts(program.op_numbers.size());
  std::vector<double> pauses(counts.size());
  Picos busy_until = program.ops.front().span.begin;
  for (const Op& op : program.ops) {
    ++counts[op.name];
    pauses[op.name] += static_cast<double>(std::max<Picos>(op.span.begin - busy_until, 0));
    busy_until = std::max(busy_until, op.span.end);
  }
  // Ops in a loop occur more often. The capture's edges cost an op at most two occurrences.
  size_t rarest = SIZE_MAX;
  for (const size_t count : counts) {
    if (count >= kFewestRuns) rarest = std::min(rarest, count);
  }
  // Were most of the rare ops seen only once or twice, the repeats would be one run's loop.
  const auto seldom = std::ranges::count_if(counts, [](size_t n) { return n < kFewestRuns; });
  std::optional<uint32_t> opening;
  if (seldom * 2 > std::ssize(counts)) return opening;
  for (uint32_t name = 0; name < counts.size(); ++name) {
    if (counts[name] < rarest || counts[name] - rarest > 2) continue;
    if (!opening || pauses[name] > pauses[*opening]) opening = name;
  }
  return opening;
}

std::vector<Interval> SplitIntoRuns(Program& program) {
  const auto begin_of = [](const Op& op) { return op.span.begin; };
  if (!std::ranges::is_sorted(program.ops, {}, begin_of)) {
    std::ranges::stable_sort(program.ops, {}, begin_of);
  }
  const std::optional<uint32_t> opening = FindOpeningOp(program);
  if (!opening) return {};
  std::vector<Interval> runs;
  std::vector<size_t> sizes;
  for (const Op& op : program.ops) {
    if (op.name == *opening) {
      runs.push_back(op.span);
      sizes.push_back(0);
    }
    if (runs.empty()) continue;
    runs.back().end = std::max(runs.back().end, op.span.end);
    ++sizes.back();
  }
  const bool last_is_cut = sizes.back() < sizes[sizes.size() - 2];
  if (last_is_cut) runs.pop_back();
  return runs;
}

// Splits "jit_f(123)".
std::pair<std::string_view, uint64_t> SplitModuleName(std::string_view name) {
  const size_t open = name.rfind('(');
  uint64_t id = 0;
  if (open != std::string_view::npos) std::from_chars(name.begin() + open + 1, name.end(), id);
  return {name.substr(0, open), id};
}

std::map<ProgramKey, std::vector<Interval>> RunsByProgram(const Trace& trace,
                                                          const Labels& labels) {
  std::map<ProgramKey, std::vector<Interval>> runs;
  const Plane& plane = labels.PlaneOfUnit(0);
  // A TPU records the runs themselves.
  const Track* modules = plane.kind == Plane::Kind::kTpu ? plane.FindTrack("XLA Modules") : nullptr;
  if (modules != nullptr) {
    for (size_t i = 0; i < modules->size(); ++i) {
      runs[SplitModuleName(plane.types[modules->type[i]].long_name)].push_back(
          {modules->start[i], modules->end(i)});
    }
  } else {
    for (auto& [key, program] : OpsByProgram(trace, labels)) runs[key] = SplitIntoRuns(program);
  }
  return runs;
}

}  // namespace

ProgramNames::ProgramNames(const Plane& plane) {
  const Track* modules = plane.FindTrack("XLA Modules");
  if (modules == nullptr) return;
  for (const uint32_t type : modules->type) {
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
    const std::pair rank(!key.first.empty(), IntervalSet(runs).Length());
    if (runs.size() < kFewestRuns || rank <= best_rank) continue;
    best_rank = rank;
    best = {key.first.empty() ? "the same ops" : std::string(key.first), std::move(runs)};
  }
  return best;
}

}  // namespace fleetprof
