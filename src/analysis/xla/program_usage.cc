#include "analysis/xla/program_usage.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "model/numbers.h"
#include "analysis/host/op_totals.h"
#include "import/xla/program_runs.h"
#include "import/xla/program_library.h"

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
      const OpKey& key = (*measured.facts)[i].key;
      if (key.place != OpKey::Place::kDevice) continue;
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
  absl::Status CountRuns() {
    bool has_gpu = false;
    for (size_t p = 0; p < host_.trace.planes.size(); ++p) {
      const Plane::Kind kind = host_.trace.planes[p].kind;
      if (kind == Plane::Kind::kHost) FP_RETURN_IF_ERROR(CountRunIds(p));
      if (kind == Plane::Kind::kTpu) CountRecordedRuns(p);
      has_gpu |= kind == Plane::Kind::kGpu;
    }
    for (auto& [key, program] : programs_) {
      if (has_gpu && !program.runs && program.module != nullptr) InferRuns(program);
    }
    return absl::OkStatus();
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

  void CountRecordedRuns(size_t p) {
    const Plane& plane = host_.trace.planes[p];
    const Track* track = plane.FindTrack("XLA Modules");
    if (track == nullptr) return;
    const Interval window = host_.WindowOf(p);
    std::map<uint32_t, uint64_t> runs_by_type;
    for (size_t i = 0; i < track->size(); ++i) {
      if (window.Holds(track->start[i])) ++runs_by_type[track->type[i]];
    }
    for (const auto& [type, runs] : runs_by_type) {
      const auto [name, id] = SplitModuleName(plane.types[type].long_name);
      AddRuns(*ProgramOf(name, id), runs);
    }
  }

  // XLA's CPU ops name the run that they belong to.
  absl::Status CountRunIds(size_t p) {
    const Plane& plane = host_.trace.planes[p];
    constexpr std::string_view kWanted[] = {"run_id"};
    std::vector<Program*> program_of_type(plane.types.size());
    absl::flat_hash_set<std::tuple<Program*, int32_t, int64_t>> seen;
    for (size_t t = 0; t < plane.tracks.size(); ++t) {
      if (!host_.labels.RunsOps(p, t)) continue;
      const Track& track = plane.tracks[t];
      const std::span<const Label> labels = host_.labels.Of(p, t);
      const Interval window = host_.WindowOf(p);
      const auto visit = [&](size_t event, std::span<const ArgumentView> found) {
        const uint32_t index = track.type[event];
        const std::optional<int64_t> run = found[0].Integer();
        if (!labels[index].is_op || !run || !window.Holds(track.start[event])) return;
        const EventType& type = plane.types[index];
        Program*& program = program_of_type[index];
        if (program == nullptr) program = ProgramOf(type.hlo_module, type.program_id);
        if (program != nullptr && seen.emplace(program, type.device_ordinal, *run).second) {
          AddRuns(*program, 1);
        }
      };
      FP_RETURN_IF_ERROR(host_.trace.VisitEvents(p, t, kWanted, visit));
    }
    return absl::OkStatus();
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
  FP_RETURN_IF_ERROR(meter.CountRuns());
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
