#include "import/xla/hlo/attributes.h"

#include <algorithm>

#include "import/xla/hlo/schema.h"

namespace fleetprof::hlo {

using namespace instruction_field;

int64_t Attributes::parameter_number() const { return fields_.Int(kParameterNumber); }
int64_t Attributes::tuple_index() const { return fields_.Int(kTupleIndex); }
std::string_view Attributes::fusion_kind() const { return fields_.Text(kFusionKind); }
std::string_view Attributes::custom_call_target() const { return fields_.Text(kCustomCallTarget); }
Ints Attributes::dimensions() const { return fields_.List(kDimensions); }
Ints Attributes::fft_length() const { return fields_.List(kFftLength); }
bool Attributes::is_host_transfer() const { return fields_.Int(kIsHostTransfer) != 0; }
bool Attributes::use_global_device_ids() const { return fields_.Int(kUseGlobalDeviceIds) != 0; }

DotDimensions Attributes::dot_dimensions() const {
  const Message dot = fields_.Has(kDot) ? fields_.Child(kDot) : fields_.Child(kRaggedDot).Child(1);
  return {dot.List(1), dot.List(2), dot.List(3), dot.List(4)};
}

std::optional<ConvolutionDimensions> Attributes::convolution_dimensions() const {
  if (!fields_.Has(kConvolution)) return std::nullopt;
  const Message numbers = fields_.Child(kConvolution);
  return ConvolutionDimensions{numbers.Int(7), numbers.Int(8),  numbers.List(11),
                               numbers.Int(3), numbers.Int(4),  numbers.List(6),
                               numbers.Int(9), numbers.Int(10), numbers.List(12)};
}

std::vector<WindowDimension> Attributes::window() const {
  std::vector<WindowDimension> window;
  for (const Message each : fields_.Child(kWindow).Children(1)) {
    window.push_back({each.Int(1), each.Int(2), each.Int(3), each.Int(4), each.Int(5), each.Int(6),
                      each.Int(7) != 0});
  }
  return window;
}

int64_t Attributes::feature_group_count() const {
  return std::max<int64_t>(fields_.Int(kFeatureGroupCount), 1);
}

int64_t Attributes::batch_group_count() const {
  return std::max<int64_t>(fields_.Int(kBatchGroupCount), 1);
}

std::optional<int64_t> Attributes::channel_id() const {
  const int64_t id = fields_.Int(kChannelId);
  return id > 0 ? std::optional(id) : std::nullopt;
}

std::vector<std::pair<int64_t, int64_t>> Attributes::source_target_pairs() const {
  std::vector<std::pair<int64_t, int64_t>> pairs;
  for (const Message pair : fields_.Children(kSourceTargetPairs)) {
    pairs.emplace_back(pair.Int(1), pair.Int(2));
  }
  return pairs;
}

std::vector<std::pair<std::string_view, std::string_view>> Attributes::frontend_attributes() const {
  std::vector<std::pair<std::string_view, std::string_view>> attributes;
  for (const Message entry : fields_.Child(kFrontendAttributes).Children(1)) {
    attributes.emplace_back(entry.Text(1), entry.Text(2));
  }
  std::ranges::sort(attributes);
  return attributes;
}

std::string_view Attributes::frontend_attribute(std::string_view name) const {
  for (const auto& [key, value] : frontend_attributes()) {
    if (key == name) return value;
  }
  return {};
}

}  // namespace fleetprof::hlo
