#include "import/torch/recompilations.h"
#include <map>
#include <set>
#include "base/text.h"
#include "import/common/changed_inputs.h"
#include "import/torch/shapes.h"
#include "model/tracks.h"

namespace fleetprof::torch {
namespace {

// As in "Torch-Compiled Region: 3/1", the second compilation of frame 3.
bool IsCompiledRegion(std::string_view name) { return name.starts_with("Torch-Compiled Region: "); }

// The tensors of the region, or of the compiled graph that it calls first. A size that has become
// dynamic is one more input, and no tensor.
std::vector<NamedInput> InputsOfRegion(const LabelledTrack& thread, size_t region,
                                       const ProcessFacts& facts) {
  constexpr size_t kReach = 64;
  const Track& track = *thread.track;
  std::vector<NamedInput> inputs;
  for (size_t i = region; inputs.empty() && i < std::min(track.size(), region + kReach) &&
                          track.start[i] < track.end(region);
       ++i) {
    const EventKind& kind = facts.KindOnHost(track.type[i]);
    if (i != region && kind.name != "CompiledFunction" &&
        !kind.name.starts_with("## Call CompiledFxGraph"))
      continue;
    const std::string described = DescribeInputs(kind);
    for (std::string_view shape : Split(described, " "))
      inputs.push_back(
          {.shape = std::string(shape.substr(0, shape.size() - shape.ends_with(',')))});
  }
  return inputs;
}

}  // namespace

std::vector<Recompilation> FindRecompilations(const HostModel& model, const ProcessFacts& facts) {
  struct Form {
    Picos first_run;
    std::vector<NamedInput> inputs;
  };
  std::vector<Recompilation> found;
  for (const LabelledTrack& thread : LabelledTracks(model)) {
    if (thread.plane_index != kHostPlane) continue;
    std::map<std::string_view, Form> latest;  // By frame.
    std::set<std::string_view> seen;
    const auto is_region = [&](uint32_t type) {
      return IsCompiledRegion(thread.plane->types[type].name);
    };
    ForEachOfType(thread, is_region, [&](size_t event) {
      const std::string_view name = thread.TypeOf(event).name;
      if (!seen.insert(name).second) return;
      Form form{thread.track->start[event], InputsOfRegion(thread, event, facts)};
      Form& before = latest[name.substr(0, name.rfind('/'))];
      if (std::string change = DescribeChange(before.inputs, form.inputs); !change.empty())
        found.push_back({"", {before.first_run, form.first_run}, std::move(change)});
      before = std::move(form);
    });
  }
  return found;
}

}  // namespace fleetprof::torch
