#include "import/xla/hlo/printer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "import/xla/hlo/collectives.h"
#include "import/xla/hlo/schema.h"

namespace fleetprof::hlo {
namespace {

using namespace instruction_field;
using Names = std::initializer_list<std::string_view>;
using Texts = std::vector<std::string>;

std::string Braced(const Ints& values) { return fmt::format("{{{}}}", fmt::join(values, ",")); }

std::string Braced(const Texts& values, std::string_view separator) {
  return fmt::format("{{{}}}", fmt::join(values, separator));
}

std::string EnumName(int64_t value, Names names) {
  const bool known = value >= 0 && value < std::ssize(names);
  return known ? std::string(names.begin()[value]) : std::to_string(value);
}

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '\n' ? 'n' : c;
  }
  return quoted + '"';
}

// The order of the attributes is XLA's. Numbers are those of the fields in hlo.proto.
class Printer {
 public:
  Printer(const Module& module, const Instruction& op)
      : module_(module), op_(op), fields_(op.attributes.fields()) {}

  std::string Print() && {
    const bool is_root = module_.computations()[op_.computation].root == module_.IndexOf(op_);
    text_ = fmt::format("{}%{} = {} {}({})", is_root ? "ROOT " : "", op_.name,
                        op_.shape->ToString(), op_.opcode, Arguments());
    AddCommunication();
    AddSlicing();
    AddProducts();
    AddOptions();
    if (Is({"gather"})) AddGather();
    if (Is({"scatter"})) AddScatter();
    if (Is({"custom-call"})) AddCustomCall();
    if (Is({"fusion"})) Add("kind", op_.attributes.fusion_kind());
    if (Is({"fusion"})) AddAliasing();
    AddCallees();
    AddCommon();
    return ToValidUtf8(text_);
  }

 private:
  bool Is(Names opcodes) const { return std::ranges::count(opcodes, op_.opcode) > 0; }

  void Add(std::string_view name, std::string_view value) {
    text_.append(", ").append(name).append("=").append(value);
  }
  void Add(std::string_view name, int64_t value) { Add(name, std::to_string(value)); }
  void AddIfSet(std::string_view name, int64_t flag) {
    if (flag != 0) Add(name, "true");
  }
  void AddIfAny(std::string_view name, const Ints& values) {
    if (!values.empty()) Add(name, Braced(values));
  }

  std::string Arguments() const {
    if (Is({"parameter"})) return std::to_string(op_.attributes.parameter_number());
    if (Is({"constant"})) return LiteralText(*op_.shape, fields_.Child(kLiteral));
    std::string text;
    for (size_t i = 0; i < op_.operands.size(); ++i) {
      text.append(ListSeparator(i) + '%').append(module_.instructions()[op_.operands[i]].name);
    }
    return text;
  }

  void AddCommunication() {
    const std::string_view kind = CollectiveKind(op_.opcode);
    if (kind.empty()) return;
    if (const auto channel = op_.attributes.channel_id()) Add("channel_id", *channel);
    AddIfSet("is_host_transfer", op_.attributes.is_host_transfer());
    if (kind == "send" || kind == "recv" || op_.opcode.ends_with("-done")) return;
    if (kind == "collective-permute") {
      Texts pairs;
      for (const auto& [source, target] : op_.attributes.source_target_pairs()) {
        pairs.push_back(Braced({source, target}));
      }
      return Add("source_target_pairs", Braced(pairs, ","));
    }
    Add("replica_groups", ReplicaGroupsText(fields_));
    AddIfSet("constrain_layout", fields_.Int(56));
    if (kind == "all-gather") AddIfAny("dimensions", op_.attributes.dimensions());
    AddIfSet("use_global_device_ids", op_.attributes.use_global_device_ids());
    if (kind != "all-gather") AddIfAny("dimensions", op_.attributes.dimensions());
  }

  void AddSlicing() {
    if (Is({"broadcast", "concatenate", "reduce", "reverse", "transpose", "sort", "map", "scan",
            "get-dimension-size", "set-dimension-size"})) {
      Add("dimensions", Braced(op_.attributes.dimensions()));
    }
    if (Is({"iota"}))
      Add("iota_dimension", fmt::format("{}", fmt::join(fields_.List(kDimensions), ",")));
    if (Is({"get-tuple-element"})) Add("index", op_.attributes.tuple_index());
    if (Is({"dynamic-slice"})) Add("dynamic_slice_sizes", Braced(fields_.List(kSliceSizes)));
    if (Is({"slice"})) Add("slice", SliceText());
    if (Is({"pad"})) Add("padding", PaddingText());
  }

  std::string SliceText() const {
    const std::vector<Message> ranges = fields_.Children(17);
    const bool strides = std::ranges::any_of(ranges, [](Message each) { return each.Int(3) != 1; });
    Texts texts;
    for (const Message range : ranges) {
      const std::string stride = strides ? fmt::format(":{}", range.Int(3)) : "";
      texts.push_back(fmt::format("[{}:{}{}]", range.Int(1), range.Int(2), stride));
    }
    return Braced(texts, ", ");
  }

  std::string PaddingText() const {
    const std::vector<Message> sides = fields_.Child(21).Children(1);
    const bool inside = std::ranges::any_of(sides, [](Message each) { return each.Int(3) != 0; });
    Texts texts;
    for (const Message side : sides) {
      const std::string interior = inside ? fmt::format("_{}", side.Int(3)) : "";
      texts.push_back(fmt::format("{}_{}{}", side.Int(1), side.Int(2), interior));
    }
    return fmt::format("{}", fmt::join(texts, "x"));
  }

  void AddProducts() {
    const Attributes& attributes = op_.attributes;
    if (fields_.Has(kDot) || fields_.Has(kRaggedDot)) {
      const DotDimensions dot = attributes.dot_dimensions();
      AddIfAny("lhs_batch_dims", dot.lhs_batch);
      Add("lhs_contracting_dims", Braced(dot.lhs_contracting));
      AddIfAny("rhs_batch_dims", dot.rhs_batch);
      Add("rhs_contracting_dims", Braced(dot.rhs_contracting));
      AddIfAny("lhs_ragged_dims", fields_.Child(kRaggedDot).List(2));
      AddIfAny("rhs_group_dims", fields_.Child(kRaggedDot).List(3));
    }
    if (const auto window = attributes.window(); !window.empty()) {
      Add("window", "{" + WindowText(window) + "}");
    }
    if (const auto numbers = attributes.convolution_dimensions()) {
      Add("dim_labels", DimensionLabels(*numbers));
    }
    if (const int64_t count = attributes.feature_group_count(); count > 1) {
      Add("feature_group_count", count);
    }
    if (const int64_t count = attributes.batch_group_count(); count > 1) {
      Add("batch_group_count", count);
    }
    AddPrecision(fields_.Child(51));
  }

  void AddPrecision(Message config) {
    Texts names;
    for (const int64_t each : config.List(1)) {
      names.push_back(EnumName(each, {"default", "high", "highest"}));
    }
    if (std::ranges::count(names, "default") < std::ssize(names)) {
      Add("operand_precision", Braced(names, ","));
    }
    if (config.Int(2) == 0) return;
    Add("algorithm",
        "dot_" + EnumName(config.Int(2),
                          {"", "any_f8_any_f8_f32", "any_f8_any_f8_f32_fast_accum", "f16_f16_f16",
                           "f16_f16_f32", "bf16_bf16_bf16", "bf16_bf16_f32", "bf16_bf16_f32_x3",
                           "bf16_bf16_f32_x6", "tf32_tf32_f32", "tf32_tf32_f32_x3", "f32_f32_f32",
                           "f64_f64_f64", "bf16_bf16_f32_x9"}));
  }

  // XLA leaves out the usual order, which is total for integers and partial for floats. JAX 0.10
  // states a comparison type instead.
  void AddComparisonOrder() {
    const std::string_view order = fields_.Text(72) == "TOTALORDER" ? "TOTAL" : fields_.Text(102);
    if (order.empty() || op_.operands.empty()) return;
    const std::string_view type = module_.instructions()[op_.operands[0]].shape->type;
    const bool is_integer = type == "pred" || type.starts_with('s') || type.starts_with('u');
    if (order != (is_integer ? "TOTAL" : "PARTIAL")) Add("order", order);
  }

  void AddOptions() {
    if (Is({"compare"})) {
      Add("direction", fields_.Text(63));
      AddComparisonOrder();
    } else if (Is({"sort"})) {
      AddIfSet("is_stable", fields_.Int(60));
    } else if (Is({"topk"})) {
      Add("k", fields_.Int(81));
      Add("largest", fields_.Int(85) != 0 ? "true" : "false");
      AddIfSet("is_stable", fields_.Int(60));
    } else if (Is({"collective-broadcast"})) {
      Add("has_dynamic_root", fields_.Int(100) != 0 ? "true" : "false");
    } else if (Is({"fft"})) {
      Add("fft_type", EnumName(fields_.Int(31), {"FFT", "IFFT", "RFFT", "IRFFT"}));
      Add("fft_length", Braced(op_.attributes.fft_length()));
    } else if (Is({"reduce-precision"})) {
      Add("exponent_bits", fields_.Int(18));
      Add("mantissa_bits", fields_.Int(19));
    } else if (Is({"rng"})) {
      Add("distribution", "rng_" + EnumName(fields_.Int(23), {"invalid", "uniform", "normal"}));
    } else if (Is({"rng-bit-generator"})) {
      Add("algorithm", "rng_" + EnumName(fields_.Int(70), {"default", "three_fry", "philox"}));
    } else if (Is({"rng-get-and-update-state"})) {
      Add("delta", fields_.Int(66));
    } else if (Is({"cholesky"})) {
      AddIfSet("lower", fields_.Child(62).Int(1));
    } else if (Is({"triangular-solve"})) {
      const Message options = fields_.Child(59);
      AddIfSet("left_side", options.Int(1));
      AddIfSet("lower", options.Int(2));
      AddIfSet("unit_diagonal", options.Int(3));
      Add("transpose_a", EnumName(options.Int(4), {"", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}));
    } else if (Is({"copy-start"}) && fields_.Has(80)) {
      Add("cross_program_prefetch_index", fields_.Int(80));
    }
  }

  void AddIndexing(Message numbers, Names names) {
    for (uint32_t i = 0; i < 3; ++i) Add(names.begin()[i], Braced(numbers.List(i + 1)));
    for (uint32_t i = 3; i < 5; ++i) AddIfAny(names.begin()[i], numbers.List(i + 2));
    Add("index_vector_dim", numbers.Int(4));
  }

  void AddGather() {
    AddIndexing(fields_.Child(33), {"offset_dims", "collapsed_slice_dims", "start_index_map",
                                    "operand_batching_dims", "start_indices_batching_dims"});
    Add("slice_sizes", Braced(fields_.List(34)));
    AddIfSet("indices_are_sorted", fields_.Int(67));
  }

  void AddScatter() {
    AddIndexing(fields_.Child(48),
                {"update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims",
                 "input_batching_dims", "scatter_indices_batching_dims"});
    AddIfSet("indices_are_sorted", fields_.Int(67));
    AddIfSet("unique_indices", fields_.Int(69));
  }

  void AddCustomCall() {
    Add("custom_call_target", Quoted(op_.attributes.custom_call_target()));
    if (fields_.Int(56) != 0) {
      Texts shapes;
      for (const Message shape : fields_.Children(57)) {
        shapes.push_back(ReadShape(shape).value_or(Shape()).ToString());
      }
      Add("operand_layout_constraints", Braced(shapes, ", "));
    }
    AddIfSet("custom_call_has_side_effect", fields_.Int(65));
    AddAliasing();
    if (const int64_t when = fields_.Int(76); when != 0) {
      Add("schedule", "SCHEDULE_" + EnumName(when, {"NONE", "LATEST", "EARLIEST"}));
    }
    if (const int64_t version = fields_.Int(77); version != 1) {
      Add("api_version",
          "API_VERSION_" + EnumName(version, {"UNSPECIFIED", "ORIGINAL", "STATUS_RETURNING",
                                              "STATUS_RETURNING_UNIFIED", "TYPED_FFI"}));
    }
  }

  void AddAliasing() {
    Texts pairs;
    for (const Message alias : fields_.Children(74)) {
      pairs.push_back(
          fmt::format("{}: ({}, {})", Braced(alias.List(1)), alias.Int(2), Braced(alias.List(3))));
    }
    if (!pairs.empty()) Add("output_to_operand_aliasing", Braced(pairs, ", "));
  }

  void AddCallees() {
    Texts names;
    for (const uint32_t callee : op_.called) {
      names.push_back(fmt::format("%{}", module_.computations()[callee].name));
    }
    const bool is_pair = names.size() == 2;
    if (Is({"while"}) && is_pair) {
      Add("condition", names[1]);
      Add("body", names[0]);
    } else if (Is({"select-and-scatter"}) && is_pair) {
      Add("select", names[0]);
      Add("scatter", names[1]);
    } else if (Is({"conditional"}) && is_pair && !op_.operands.empty() &&
               module_.instructions()[op_.operands[0]].shape->type == "pred") {
      Add("true_computation", names[0]);
      Add("false_computation", names[1]);
    } else if (Is({"conditional", "custom-call"}) && !names.empty()) {
      Add(Is({"conditional"}) ? "branch_computations" : "called_computations", Braced(names, ", "));
    } else if (!names.empty() && !Is({"async-update", "async-done"})) {
      Add(Is({"fusion", "async-start"}) ? "calls" : "to_apply",
          fmt::format("{}", fmt::join(names, ", ")));
    }
  }

  void AddCommon() {
    if (fields_.Has(40)) Add("sharding", ShardingText(fields_.Child(40)));
    Texts attributes;
    for (const auto& [name, value] : op_.attributes.frontend_attributes()) {
      const bool is_json = value.starts_with('{') && value.ends_with('}');
      attributes.push_back(
          fmt::format("{}={}", name, is_json ? std::string(value) : Quoted(value)));
    }
    if (!attributes.empty()) Add("frontend_attributes", Braced(attributes, ","));
    Texts earlier;
    for (const uint32_t each : op_.control_predecessors) {
      earlier.push_back(fmt::format("%{}", module_.instructions()[each].name));
    }
    if (!earlier.empty()) Add("control-predecessors", Braced(earlier, ", "));
  }

  const Module& module_;
  const Instruction& op_;
  const Message fields_;
  std::string text_;
};

}  // namespace

std::string ToText(const Module& module, const Instruction& instruction) {
  return Printer(module, instruction).Print();
}

}  // namespace fleetprof::hlo
