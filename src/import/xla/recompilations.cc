#include "import/xla/recompilations.h"
#include <map>
#include "import/common/changed_inputs.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

std::vector<NamedInput> ParametersOf(const hlo::Module& module) {
  std::map<int64_t, NamedInput> by_number;
  for (const hlo::Instruction& op : module.InstructionsOf(module.entry())) {
    if (op.opcode == "parameter")
      by_number[op.attributes.parameter_number()] = {std::string(op.op_name),
                                                     op.shape->ToStringWithoutLayout()};
  }
  std::vector<NamedInput> parameters;
  parameters.reserve(by_number.size());
  for (auto& [number, parameter] : by_number) parameters.push_back(std::move(parameter));
  return parameters;
}

}  // namespace

std::vector<Recompilation> FindRecompilations(const HostModel& model, ProgramLibrary& library) {
  std::map<uint64_t, Picos> first_runs;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    std::vector<bool> is_seen(labelled.labels.size());
    ForEachWith(
        labelled, [](const Label& label) { return label.is_op; },
        [&](size_t event) {
          if (is_seen[labelled.track->type[event]]) return;
          is_seen[labelled.track->type[event]] = true;
          const std::optional<uint64_t> id = labelled.TypeOf(event).program_id;
          if (!id) return;
          Picos& first = first_runs.try_emplace(*id, kMaxPicos).first->second;
          first = std::min(first, labelled.track->start[event]);
        });
  }
  const HostPrograms programs = library.LoadThoseThatRan(model.trace).value_or(HostPrograms());
  std::map<std::string_view, std::map<Picos, const hlo::Module*>> by_name;
  for (const auto& [id, first] : first_runs) {
    if (const hlo::Module* module = programs.Find(id)) by_name[module->name()][first] = module;
  }
  std::vector<Recompilation> found;
  for (const auto& [name, forms] : by_name) {
    for (auto before = forms.begin(), after = std::next(before); after != forms.end();
         before = after++) {
      std::string change =
          DescribeChange(ParametersOf(*before->second), ParametersOf(*after->second));
      if (!change.empty())
        found.push_back({std::string(name), {before->first, after->first}, std::move(change)});
    }
  }
  return found;
}

}  // namespace fleetprof
