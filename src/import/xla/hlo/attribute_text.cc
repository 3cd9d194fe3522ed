#include <fmt/format.h>

#include <algorithm>

#include "import/xla/hlo/printer.h"

namespace fleetprof::hlo {
namespace {

// Indexed by OpSharding.Type.
constexpr std::string_view kShardingTypes[] = {"replicated", "maximal", "tuple",    "devices",
                                               "manual",     "unknown", "unreduced"};

std::string_view ShardingType(int64_t type) {
  return type >= 0 && type < std::ssize(kShardingTypes) ? kShardingTypes[type] : "unknown";
}

std::string TiledShardingText(Message sharding) {
  std::string text = fmt::format("devices=[{}]", fmt::join(sharding.List(3), ","));
  text += sharding.Has(9) ? "<=" + IotaText(sharding.List(9), sharding.List(10))
                          : fmt::format("{}", fmt::join(sharding.List(4), ","));
  if (sharding.Int(6) != 0) text += " last_tile_dim_replicate";
  std::vector<std::string_view> last;
  for (const int64_t type : sharding.List(8)) last.push_back(ShardingType(type));
  if (!last.empty()) text += fmt::format(" last_tile_dims={{{}}}", fmt::join(last, ", "));
  return text;
}

std::string ArrayShardingText(Message sharding) {
  if (sharding.Has(14)) return "{...}";  // By the names of mesh axes.
  const std::string_view type = ShardingType(sharding.Int(1));
  if (type == "devices") return "{" + TiledShardingText(sharding) + "}";
  if (type != "maximal") return fmt::format("{{{}}}", type);
  return fmt::format("{{maximal device={}}}", fmt::join(sharding.List(4), ","));
}

std::string Labels(int64_t first, char first_label, int64_t second, char second_label,
                   const Ints& spatial) {
  std::vector<std::string> labels(spatial.size() + 2, "?");
  const auto put = [&](int64_t at, std::string label) {
    if (at >= 0 && at < std::ssize(labels)) labels[at] = std::move(label);
  };
  put(first, {first_label});
  put(second, {second_label});
  for (size_t i = 0; i < spatial.size(); ++i) put(spatial[i], std::to_string(i));
  return fmt::format("{}", fmt::join(labels, ""));
}

}  // namespace

std::string ShardingText(Message sharding) {
  if (ShardingType(sharding.Int(1)) != "tuple") return ArrayShardingText(sharding);
  std::string text = "{";
  size_t index = 0;
  for (const Message each : sharding.Children(5)) {
    text += ListSeparator(index++) + ArrayShardingText(each);
  }
  return text + "}";
}

std::string WindowText(const std::vector<WindowDimension>& window) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view name, std::string_view usual, const auto& value_of) {
    std::vector<std::string> values;
    values.reserve(window.size());
    for (const WindowDimension& each : window) values.push_back(fmt::to_string(value_of(each)));
    if (std::ranges::count(values, usual) == std::ssize(values)) return;
    parts.push_back(fmt::format("{}={}", name, fmt::join(values, "x")));
  };
  add("size", "", [](const auto& each) { return each.size; });
  add("stride", "1", [](const auto& each) { return each.stride; });
  add("pad", "0_0",
      [](const auto& each) { return fmt::format("{}_{}", each.padding_low, each.padding_high); });
  add("lhs_dilate", "1", [](const auto& each) { return each.base_dilation; });
  add("rhs_dilate", "1", [](const auto& each) { return each.window_dilation; });
  add("rhs_reversal", "0", [](const auto& each) { return int{each.reversed}; });
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string DimensionLabels(const ConvolutionDimensions& numbers) {
  return fmt::format(
      "{}_{}->{}",
      Labels(numbers.input_batch, 'b', numbers.input_feature, 'f', numbers.input_spatial),
      Labels(numbers.kernel_input_feature, 'i', numbers.kernel_output_feature, 'o',
             numbers.kernel_spatial),
      Labels(numbers.output_batch, 'b', numbers.output_feature, 'f', numbers.output_spatial));
}

}  // namespace fleetprof::hlo
