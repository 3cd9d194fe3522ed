#include "import/xla/hlo/replica_groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "import/xla/hlo/scanner.h"
#include "import/xla/hlo/schema.h"

namespace fleetprof::hlo {
namespace {

constexpr int64_t kMaxDevices = 1 << 18;
constexpr size_t kMaxAxes = 64;

// 0 if it is no sensible number of devices.
int64_t DeviceCount(const Ints& sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) {
    if (size < 1 || size > kMaxDevices / product) return 0;
    product *= size;
  }
  return sizes.size() > kMaxAxes ? 0 : product;
}

struct Axis {
  int64_t size;
  int64_t stride;
};

// Each position that the axes reach, with the last one moving fastest.
Ints Positions(const std::vector<Axis>& axes) {
  Ints positions = {0};
  for (const Axis& axis : axes) {
    if (axis.size == 1) continue;
    Ints finer;
    for (const int64_t base : positions) {
      for (int64_t i = 0; i < axis.size; ++i) finer.push_back(base + i * axis.stride);
    }
    positions = std::move(finer);
  }
  return positions;
}

std::vector<Axis> RowMajorAxes(const Ints& sizes) {
  std::vector<Axis> axes;
  int64_t stride = DeviceCount(sizes);
  for (const int64_t size : sizes) axes.push_back({size, stride /= size});
  return axes;
}

// From after the opening bracket.
std::optional<Ints> ParseIota(Scanner& text) {
  const Ints sizes = text.List();
  if (!text.Take("]") || DeviceCount(sizes) == 0) return std::nullopt;
  const std::vector<Axis> axes = RowMajorAxes(sizes);
  if (!text.Take("T(")) return Positions(axes);
  const Ints order = text.List();
  Ints identity(sizes.size());
  std::iota(identity.begin(), identity.end(), 0);
  if (!text.Take(")") || !std::ranges::is_permutation(order, identity)) return std::nullopt;
  std::vector<Axis> transposed;
  for (const int64_t axis : order) transposed.push_back(axes[axis]);
  return Positions(transposed);
}

std::optional<ReplicaGroups> ParseLists(Scanner& text) {
  ReplicaGroups groups;
  while (text.Take("{")) {
    groups.push_back(text.List());
    if (!text.Take("}")) return std::nullopt;
    text.Comma();
  }
  return text.Take("}") ? std::optional(std::move(groups)) : std::nullopt;
}

std::optional<ReplicaGroups> ParseIotaGroups(Scanner& text) {
  const Ints shape = text.List();
  if (shape.size() != 2 || !text.Take("]<=[")) return std::nullopt;
  const std::optional<Ints> ids = ParseIota(text);
  if (!ids || std::ssize(*ids) != DeviceCount(shape)) return std::nullopt;
  ReplicaGroups groups;
  for (auto at = ids->begin(); at != ids->end(); at += shape[1]) {
    groups.emplace_back(at, at + shape[1]);
  }
  return groups;
}

struct Mesh {
  std::vector<std::string_view> names;
  std::vector<Axis> axes;
  Ints ids;
};

std::optional<Mesh> ParseMesh(Scanner& text) {
  Mesh mesh;
  Ints sizes;
  do {
    mesh.names.push_back(text.Until("="));
    text.Take("=");
    sizes.push_back(text.Int().value_or(0));
  } while (text.Comma());
  if (!text.Take("]") || DeviceCount(sizes) == 0) return std::nullopt;
  mesh.axes = RowMajorAxes(sizes);
  mesh.ids = Positions(mesh.axes);
  if (text.Take(", device_ids=(")) {
    mesh.ids = text.Take("[") ? ParseIota(text).value_or(Ints()) : text.List();
    if (!text.Take(")") || std::ssize(mesh.ids) != DeviceCount(sizes)) return std::nullopt;
  }
  return mesh;
}

// 'a', or 'a':(2)4 for the factor of 4 that follows a factor of 2.
std::optional<Axis> ParseAxis(Scanner& text, const Mesh& mesh) {
  const auto name = std::ranges::find(mesh.names, text.Until(":,}"));
  if (name == mesh.names.end()) return std::nullopt;
  const Axis whole = mesh.axes[name - mesh.names.begin()];
  if (!text.Take(":(")) return whole;
  const int64_t before = text.Int().value_or(0);
  const int64_t size = text.Take(")") ? text.Int().value_or(0) : 0;
  const int64_t through = DeviceCount({before, size});
  if (through == 0 || whole.size % through != 0) return std::nullopt;
  return Axis{size, whole.stride * (whole.size / through)};
}

std::optional<ReplicaGroups> ParseMeshGroups(Scanner& text) {
  const std::optional<Mesh> mesh = ParseMesh(text);
  if (!mesh || !text.Take(" {")) return std::nullopt;
  std::vector<Axis> along;
  Ints sizes;
  while (!text.Take("}")) {
    const std::optional<Axis> axis = ParseAxis(text, *mesh);
    if (!axis) return std::nullopt;
    along.push_back(*axis);
    sizes.push_back(axis->size);
    text.Comma();
  }
  if (DeviceCount(sizes) == 0) return std::nullopt;

  const Ints offsets = Positions(along);
  std::vector<bool> placed(mesh->ids.size());
  ReplicaGroups groups;
  for (size_t first = 0; first < placed.size(); ++first) {
    if (placed[first]) continue;
    Ints& group = groups.emplace_back();
    for (const int64_t offset : offsets) {
      const size_t position = first + offset;
      if (position >= placed.size() || placed[position]) return std::nullopt;
      placed[position] = true;
      group.push_back(mesh->ids[position]);
    }
  }
  return groups;
}

std::string IotaGroupsText(Message list) {
  return fmt::format("[{},{}]<={}", list.Int(1), list.Int(2), IotaText(list.List(3), list.List(4)));
}

std::string DeviceIdsText(Message mesh) {
  if (const Message iota = mesh.Child(3); iota.List(1).size() > 1) {
    return IotaText(iota.List(1), iota.List(2));
  }
  return fmt::format("{}", fmt::join(mesh.List(2), ","));
}

std::string MeshGroupsText(Message list) {
  std::vector<std::string> names;
  std::vector<std::string> axes;
  for (const Message axis : list.Child(1).Children(1)) {
    names.push_back(fmt::format("'{}'", axis.Text(1)));
    axes.push_back(fmt::format("{}={}", names.back(), axis.Int(2)));
  }
  std::vector<std::string> along;
  for (const Message reference : list.Children(2)) {
    const auto axis = static_cast<size_t>(reference.Int(1));
    along.push_back(axis < names.size() ? names[axis] : "?");
    if (!reference.Has(2)) continue;
    along.back() += fmt::format(":({}){}", reference.Child(2).Int(1), reference.Child(2).Int(2));
  }
  const std::string ids = DeviceIdsText(list.Child(1));
  return fmt::format("mesh[{}]{} {{{}}}", fmt::join(axes, ","),
                     ids.empty() ? "" : ", device_ids=(" + ids + ")", fmt::join(along, ","));
}

}  // namespace

std::optional<ReplicaGroups> ParseReplicaGroups(std::string_view text) {
  Scanner scanner(text);
  if (scanner.Take("{")) return ParseLists(scanner);
  if (scanner.Take("[")) return ParseIotaGroups(scanner);
  return scanner.Take("mesh[") ? ParseMeshGroups(scanner) : std::nullopt;
}

std::string_view ReplicaGroupsIn(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    depth += (c == '[' || c == '{' || c == '(') - (c == ']' || c == '}' || c == ')');
    if (c == ',' && depth == 0 && !text.substr(at).starts_with(", device_ids="))
      return text.substr(0, at);
  }
  return text;
}

std::string ReplicaGroupsText(Message instruction) {
  using namespace instruction_field;
  if (instruction.Has(kMeshAxesList)) return MeshGroupsText(instruction.Child(kMeshAxesList));
  if (instruction.Has(kIotaDeviceList)) return IotaGroupsText(instruction.Child(kIotaDeviceList));
  // Older versions keep the iota form inside the list.
  const Message list = instruction.Child(kDeviceList);
  if (list.Has(2)) return IotaGroupsText(list.Child(2));
  std::vector<std::string> groups;
  for (const Message group :
       list.Has(1) ? list.Children(1) : instruction.Children(kReplicaGroups)) {
    groups.push_back(fmt::format("{{{}}}", fmt::join(group.List(1), ",")));
  }
  return fmt::format("{{{}}}", fmt::join(groups, ","));
}

std::string IotaText(const Ints& dimensions, const Ints& permutation) {
  std::string text = fmt::format("[{}]", fmt::join(dimensions, ","));
  if (permutation.size() > 1) text += fmt::format("T({})", fmt::join(permutation, ","));
  return text;
}

}  // namespace fleetprof::hlo
