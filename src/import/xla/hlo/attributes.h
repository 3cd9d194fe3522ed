// The attributes of an instruction, decoded when they are asked for.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "import/xla/hlo/message.h"
#include "import/xla/hlo/replica_groups.h"

namespace fleetprof::hlo {

struct DotDimensions {
  Ints lhs_contracting, rhs_contracting, lhs_batch, rhs_batch;
};

struct ConvolutionDimensions {
  int64_t input_batch, input_feature;
  Ints input_spatial;
  int64_t kernel_input_feature, kernel_output_feature;
  Ints kernel_spatial;
  int64_t output_batch, output_feature;
  Ints output_spatial;
};

struct WindowDimension {
  int64_t size, stride, padding_low, padding_high, window_dilation, base_dilation;
  bool reversed;
};

// One that is absent is empty, 0 or false. The numbers are the file's own: check a dimension
// against its shape before indexing with it.
class Attributes {
 public:
  Attributes() = default;
  explicit Attributes(Message instruction) : fields_(instruction) {}

  // The fields of the HloInstructionProto, for those with no getter here.
  Message fields() const { return fields_; }

  int64_t parameter_number() const;
  int64_t tuple_index() const;
  std::string_view fusion_kind() const;  // "kLoop"
  std::string_view custom_call_target() const;
  Ints dimensions() const;
  Ints fft_length() const;

  DotDimensions dot_dimensions() const;  // Of a ragged dot too.
  std::optional<ConvolutionDimensions> convolution_dimensions() const;
  std::vector<WindowDimension> window() const;
  // Both are at least 1.
  int64_t feature_group_count() const;
  int64_t batch_group_count() const;

  std::optional<int64_t> channel_id() const;
  bool is_host_transfer() const;
  bool use_global_device_ids() const;
  std::vector<std::pair<int64_t, int64_t>> source_target_pairs() const;

  // Sorted by name.
  std::vector<std::pair<std::string_view, std::string_view>> frontend_attributes() const;
  std::string_view frontend_attribute(std::string_view name) const;

 private:
  Message fields_;
};

}  // namespace fleetprof::hlo
