#include "import/xla/mesh_axes.h"
#include <fmt/format.h>
#include <bit>
#include <set>
#include "base/text.h"
#include "import/xla/collective_ops.h"
#include "model/layer.h"

namespace fleetprof {
namespace {

using AxesByLayout = std::map<GroupLayout, std::string>;

// "mesh['data'=2,'model'=2]", with any list of devices, from text that holds such replica groups.
std::string_view MeshIn(std::string_view text) {
  const size_t begin = text.find("mesh['");
  return begin == text.npos ? "" : text.substr(begin, text.find(" {", begin) - begin);
}

// Each set of the mesh's axes. XLA calls them axis_0 and so on where it has lost the user's names.
void AddAxes(std::string_view mesh, AxesByLayout& names) {
  std::vector<std::string_view> axes;
  const std::string_view sizes = mesh.substr(0, mesh.find(']'));
  for (const std::string_view axis : Split(sizes.substr(sizes.find('[') + 1), ",")) {
    const std::vector<std::string_view> parts = Split(axis, "'");
    if (parts.size() != 2 || StemOfScope(parts[0]) == "axis_") return;
    if (parts[1] != "=1") axes.push_back(parts[0]);
  }
  constexpr size_t kMostAxes = 6;
  for (unsigned set = 1; axes.size() <= kMostAxes && set < 1U << axes.size(); ++set) {
    std::vector<std::string_view> along;
    for (unsigned rest = set; rest != 0; rest &= rest - 1)
      along.push_back(axes[std::countr_zero(rest)]);
    const GroupLayout layout =
        LayoutOfText(fmt::format("{} {{'{}'}}", mesh, fmt::join(along, "','")));
    if (layout.size == 0) return;
    const std::string name = fmt::format("{}", fmt::join(along, ", "));
    // Two meshes of one program may call the same devices differently.
    std::string& known = names.try_emplace(layout, name).first->second;
    if (known != name) known += " or " + name;
  }
}

}  // namespace

absl::StatusOr<std::map<CollectiveId, std::string>> FindMeshAxes(const Trace& trace,
                                                                 const Collectives& collectives) {
  constexpr size_t kMostMeshes = 8;
  std::map<uint64_t, std::set<std::string>> meshes;  // By program.
  for (const auto& [id, collective] : collectives) {
    if (collective.program_id) meshes[*collective.program_id];
  }
  const auto add = [&](uint64_t program, std::string_view text) {
    const auto own = meshes.find(program);
    const std::string_view mesh = MeshIn(text);
    if (own != meshes.end() && !mesh.empty() && !mesh.starts_with("mesh['axis_0'") &&
        own->second.size() < kMostMeshes)
      own->second.emplace(ToValidUtf8(mesh));
  };
  for (const Plane& plane : trace.planes) {
    for (const EventType& type : plane.types) {
      if (type.program_id) add(*type.program_id, type.long_name);
    }
  }
  if (!meshes.empty()) {
    FP_RETURN_IF_ERROR(trace.details->VisitPrograms([&](uint64_t program, std::string_view proto) {
      if (!meshes.contains(program)) return;
      // A damaged program is reported with the collectives themselves.
      hlo::VisitCollectives(proto, [&](const hlo::Collective& found) {
        add(program, hlo::ReplicaGroupsText(found.attributes.fields()));
      }).IgnoreError();
    }));
  }
  std::map<uint64_t, AxesByLayout> by_program;
  for (const auto& [program, own] : meshes) {
    for (const std::string& mesh : own) AddAxes(mesh, by_program[program]);
  }
  std::map<CollectiveId, std::string> axes;
  for (const auto& [id, collective] : collectives) {
    if (!collective.program_id) continue;
    const AxesByLayout& names = by_program[*collective.program_id];
    GroupLayout layout = collective.groups;
    layout.reach = GroupLayout::Reach::kJob;
    if (const auto name = names.find(layout); name != names.end()) axes[id] = name->second;
  }
  return axes;
}

}  // namespace fleetprof
