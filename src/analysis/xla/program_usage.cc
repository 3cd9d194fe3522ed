#include "analysis/xla/program_usage.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "analysis/host/op_totals.h"
#include "import/xla/names.h"
#include "import/xla/program_library.h"
#include "model/numbers.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

class ProgramMeter {
 public:
  explicit ProgramMeter(const HostView& host) : host_(host) {}

  // Lists the file's programs, and measures their ops.
  absl::Status Measure() {
    FP_RETURN_IF_ERROR(host_.programs
                           ->Load(host_.trace,
                                  [&](uint64_t id, std::string_view name) {
                                    stored_names_[id] = name;
                                    const auto [at, is_new] =
                                        stored_ids_.try_emplace(std::string(name), id);
                                    if (!is_new) at->second.reset();
                                    programs_[{std::string(name), id}].has_hlo = true;
                                    return false;
                                  })
                           .status());
    FP_ASSIGN_OR_RETURN(const HostOps measured, MeasureOps(host_));
    for (size_t i = 0; i < measured.totals.size(); ++i) {
      const Op& key = (*measured.facts)[i].key;
      if (key.place != Op::Place::kDevice) continue;
      if (Program* program = ProgramOf(key.program, key.program_id)) {
        program->ops[key.name].Add({measured.totals[i].count, ToUs(measured.totals[i].self)});
      }
    }
    return absl::OkStatus();
  }

  absl::Status Parse(const std::function<bool(const ProgramKey&, const Program&)>& wanted) {
    if (stored_names_.empty()) return absl::OkStatus();
    const auto key_of = [&](uint64_t id) { return ProgramKey{stored_names_[id], id}; };
    FP_ASSIGN_OR_RETURN(const HostPrograms loaded,
                        host_.programs->Load(host_.trace, [&](uint64_t id, std::string_view) {
                          return wanted(key_of(id), programs_[key_of(id)]);
                        }));
    for (const auto& [id, module] : loaded.modules) programs_[key_of(id)].module = module;
    for (const auto& [id, damage] : loaded.damaged) programs_[key_of(id)].damage = damage;
    return absl::OkStatus();
  }

  // The programs must have been parsed.
  void CountRuns() {
    const bool has_gpu =
        std::ranges::count(host_.trace.planes, Plane::Kind::kGpu, &Plane::kind) > 0;
    for (const LabelledTrack& labelled : LabelledTracks(host_.model)) {
      if (labelled.plane->kind == Plane::Kind::kHost) CountRunIds(labelled);
      if (labelled.plane->kind == Plane::Kind::kTpu && labelled.track->role == TrackRole::kPrograms)
        CountRecordedRuns(labelled);
    }
    for (auto& [key, program] : programs_) {
      if (has_gpu && !program.runs && program.module != nullptr) InferRuns(program);
    }
  }

  Programs& programs() { return programs_; }

 private:
  // Events may give only the name or only the id. Null if they give neither.
  Program* ProgramOf(std::string_view name, std::optional<uint64_t> id) {
    if (!id && name.empty()) return nullptr;
    ProgramKey key{std::string(name), id};
    if (!id && stored_ids_.contains(key.name)) key.id = stored_ids_[key.name];
    if (id && stored_names_.contains(*id)) key.name = stored_names_[*id];
    return &programs_[key];
  }

  static void AddRuns(Program& program, uint64_t runs) {
    program.runs = program.runs.value_or(0) + runs;
  }

  void CountRecordedRuns(const LabelledTrack& runs) {
    std::map<uint32_t, uint64_t> runs_by_type;
    for (size_t i = 0; i < runs.track->size(); ++i) {
      if (host_.WindowOf(runs.plane_index).Holds(runs.track->start[i]))
        ++runs_by_type[runs.track->type[i]];
    }
    for (const auto& [type, count] : runs_by_type) {
      const auto [name, id] = SplitModuleName(runs.plane->types[type].long_name);
      AddRuns(*ProgramOf(name, id), count);
    }
  }

  // XLA's CPU ops name the run that they belong to.
  void CountRunIds(const LabelledTrack& thread) {
    for (const RunPart& part : thread.track->run_parts) {
      if (!thread.labels[part.type].is_op ||
          !host_.WindowOfWork(thread.plane_index).Holds(part.begin))
        continue;
      const EventType& type = thread.plane->types[part.type];
      Program* program = ProgramOf(type.program, type.program_id);
      if (program != nullptr &&
          seen_runs_.emplace(program, type.device_ordinal, part.run_id).second)
        AddRuns(*program, 1);
    }
  }

  // An op outside any loop or branch runs once a run, but profilers lose some kernels.
  static void InferRuns(Program& program) {
    std::vector<double> counts;
    for (const hlo::Instruction& op : program.module->InstructionsOf(program.module->entry())) {
      const OpUse* use = program.UseOf(op.name);
      if (use != nullptr && use->count > 0) counts.push_back(static_cast<double>(use->count));
    }
    if (counts.empty()) return;
    program.runs = static_cast<uint64_t>(std::ceil(Median(std::move(counts))));
    program.runs_are_inferred = true;
  }

  const HostView& host_;
  Programs programs_;
  absl::flat_hash_set<std::tuple<Program*, int32_t, uint64_t>> seen_runs_;
  std::map<uint64_t, std::string> stored_names_;
  std::map<std::string, std::optional<uint64_t>> stored_ids_;  // None if several have the name.
};

}  // namespace

std::string ProgramKey::ToString() const { return id ? fmt::format("{}({})", name, *id) : name; }

bool ProgramKey::IsCalled(std::string_view text) const {
  return text == name || text == ToString() || (id && text == std::to_string(*id));
}

double Program::SelfUs() const {
  double total = 0;
  for (const auto& [name, op] : ops) total += op.self_us;
  return total;
}

const OpUse* Program::UseOf(std::string_view op) const {
  const auto found = ops.find(op);
  return found == ops.end() ? nullptr : &found->second;
}

absl::StatusOr<Programs> MapAllPrograms(const HostView& host) {
  ProgramMeter meter(host);
  FP_RETURN_IF_ERROR(meter.Measure());
  FP_RETURN_IF_ERROR(meter.Parse([](const auto&, const auto&) { return true; }));
  meter.CountRuns();
  return std::move(meter.programs());
}

absl::StatusOr<Programs> MapFocusedPrograms(const HostView& host) {
  ProgramMeter meter(host);
  FP_RETURN_IF_ERROR(meter.Measure());
  const bool any_ran = std::ranges::any_of(meter.programs(), [](const auto& entry) {
    return entry.second.has_hlo && !entry.second.ops.empty();
  });
  FP_RETURN_IF_ERROR(meter.Parse([&](const ProgramKey& key, const Program& program) {
    if (!host.focus.program.empty()) return key.IsCalled(host.focus.program);
    return !host.focus.op.empty() || !any_ran || !program.ops.empty();
  }));
  return std::move(meter.programs());
}

Programs MergePrograms(std::span<const HostPart<Programs>> hosts) {
  Programs merged;
  for (const HostPart<Programs>& host : hosts) {
    for (const auto& [key, part] : host.part) {
      Program& program = merged[key];
      ++program.hosts;
      if (program.module == nullptr) program.module = part.module;
      if (program.damage.empty()) program.damage = part.damage;
      program.has_hlo |= part.has_hlo;
      program.runs_are_inferred |= part.runs_are_inferred;
      if (part.runs) program.runs = program.runs.value_or(0) + *part.runs;
      for (const auto& [name, use] : part.ops) program.ops[name].Add(use);
    }
  }
  return merged;
}

}  // namespace fleetprof
