#include "import/xla/activities.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <initializer_list>

#include "base/text.h"
#include "import/common/words.h"

namespace fleetprof {
namespace {

using Words = std::initializer_list<std::string_view>;

bool IsAnyOf(std::string_view text, Words words) {
  return std::ranges::find(words, text) != words.end();
}

bool StartsWithAnyOf(std::string_view text, Words prefixes) {
  const char first = text.empty() ? '\0' : absl::ascii_tolower(text[0]);
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return absl::ascii_tolower(prefix[0]) == first && StartsWithIgnoringCase(text, prefix);
  });
}

// By character: 1 if it may stand in an op's name, and 3 if also in its type.
constexpr std::array<uint8_t, 256> kNameCharacters = [] {
  std::array<uint8_t, 256> table{};
  for (const char c : std::string_view("./>-")) table[c] = 1;
  for (const char c : std::string_view("_0123456789")) table[c] = 3;
  for (char c = 'a'; c <= 'z'; ++c) table[c] = table[c - 'a' + 'A'] = 3;
  return table;
}();

// What all its characters allow.
uint8_t UseOf(std::string_view text) {
  uint8_t use = text.empty() ? 0 : 3;
  for (const unsigned char c : text) use &= kNameCharacters[c];
  return use;
}

}  // namespace

Activity ActivityOfOpcode(std::string_view opcode) {
  if (StartsWithAnyOf(opcode, {"all-reduce", "all-gather", "all-to-all", "ragged-all-to-all",
                               "reduce-scatter", "collective-", "async-collective"})) {
    return Activity::kCollective;
  }
  if (opcode == "infeed") return Activity::kInput;
  if (IsAnyOf(opcode, {"send", "send-done", "recv", "recv-done"})) return Activity::kTransfer;
  if (IsAnyOf(opcode, {"copy-start", "copy-done", "outfeed", "slice-start", "slice-done",
                       "dynamic-slice-start", "dynamic-slice-done", "dynamic-update-slice-start",
                       "dynamic-update-slice-done"}) ||
      StartsWithAnyOf(opcode, {"host send", "host recv"})) {
    return Activity::kCopy;
  }
  return Activity::kCompute;
}

bool IsControlFlow(std::string_view opcode) {
  return IsAnyOf(opcode, {"while", "call", "conditional", "While", "StatelessWhile", "If",
                          "StatelessIf", "Case", "PartitionedCall", "StatefulPartitionedCall"});
}

std::string_view GuessOpcode(std::string_view instruction_name) {
  if (instruction_name.starts_with('%')) instruction_name.remove_prefix(1);
  const std::string_view stem = instruction_name.substr(0, instruction_name.find_first_of(". "));
  // XLA names a fusion after what it holds, and JAX names an instruction after its primitive.
  if (stem.ends_with("_fusion")) return "fusion";
  if (IsAnyOf(stem, {"psum", "psum2", "psum_invariant", "pmax", "pmin", "all_reduce"})) {
    return "all-reduce";
  }
  if (stem.starts_with("all_gather")) return "all-gather";
  if (IsAnyOf(stem, {"all_to_all", "ragged_all_to_all"})) return "all-to-all";
  if (IsAnyOf(stem, {"reduce_scatter", "psum_scatter"})) return "reduce-scatter";
  if (stem == "ppermute") return "collective-permute";
  if (stem == "cond") return "conditional";
  return stem;
}

Direction DirectionOfGpuEvent(std::string_view name) {
  if (StartsWithAnyOf(name, {"MemcpyH2D", "MemcpyHToD", "CopyHostToDevice"}))
    return Direction::kToDevice;
  if (StartsWithAnyOf(name, {"MemcpyD2H", "MemcpyDToH", "CopyDeviceToHost"}))
    return Direction::kToHost;
  const bool stays = StartsWithAnyOf(
      name, {"MemcpyD2D", "MemcpyDToD", "MemcpyP2P", "MemcpyPToP", "CopyDeviceToDevice"});
  return stays ? Direction::kOnDevices : Direction::kUnknown;
}

bool IsTracerOverhead(std::string_view name) {
  return IsAnyOf(name, {"CUPTI overhead", "COMPILER", "BUFFER_FLUSH", "INSTRUMENTATION", "RESOURCE",
                        "<UNKNOWN>", "RUNTIME_TRIGGERED_MODULE_LOADING", "LAZY_FUNCTION_LOADING",
                        "COMMAND_BUFFER_FULL", "ACTIVITY_BUFFER_REQUEST", "UVM_ACTIVITY_INIT"});
}

Activity ActivityOfGpuEvent(std::string_view name) {
  if (IsTracerOverhead(name)) return Activity::kOther;
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (StartsWithAnyOf(name, {"nccl", "rccl", "mscclKernel"})) return Activity::kCollective;
  const Direction direction = DirectionOfGpuEvent(name);
  if (direction == Direction::kToDevice) return Activity::kInput;
  if (direction == Direction::kOnDevices) return Activity::kTransfer;
  if (StartsWithAnyOf(name, {"Memcpy", "Memset", "CopyDeviceTo", "__amd_rocclr_copyBuffer",
                             "__amd_rocclr_fillBuffer"})) {
    return Activity::kCopy;
  }
  return Activity::kCompute;
}

std::optional<std::string_view> TensorFlowOpType(std::string_view name) {
  const size_t colon = name.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view type = name.substr(colon + 1);
  if (UseOf(type) != 3 || UseOf(name.substr(0, colon)) == 0) return std::nullopt;
  if (type[0] != '_' && !std::isupper(static_cast<unsigned char>(type[0]))) return std::nullopt;
  return type;
}

Activity ActivityOfTensorFlowOp(std::string_view type) {
  if (StartsWithAnyOf(type, {"CollectiveReduce", "CollectiveGather", "CollectiveBcast",
                             "CollectiveAllToAll", "Nccl", "HorovodAll", "HorovodBroadcast"})) {
    return Activity::kCollective;
  }
  if (StartsWithAnyOf(type, {"IteratorGetNext", "InfeedEnqueue"})) return Activity::kInput;
  if (IsAnyOf(type, {"_Send", "_Recv", "_HostSend", "_HostRecv"})) return Activity::kTransfer;
  return Activity::kCompute;
}

bool IsInBackwardPass(std::string_view op) {
  for (size_t slash = op.find('/'); slash != std::string_view::npos; slash = op.find('/')) {
    for (const std::string_view scope : {"transpose(", "gradients", "gradient_tape"}) {
      if (op.starts_with(scope)) return true;
    }
    op.remove_prefix(slash + 1);
  }
  return false;
}

Activity ActivityOfRuntimeSpan(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (IsAnyOf(name, {"_Send", "_Recv"}) || has("RecvTensor")) return Activity::kTransfer;
  const bool compiles =
      has("::Compile") || has("Compiler::Run") ||
      StartsWithAnyOf(name, {"backend_compile", "trace_to_jaxpr", "lower_sharding_computation",
                             "lower_parallel_callable", "lower_mesh_computation", "XlaCompile:"});
  return compiles ? Activity::kCompile : Activity::kOther;
}

std::string_view GuessCollectiveKind(std::string_view name) {
  return CollectiveKindIn(GuessOpcode(name.starts_with("void ") ? name.substr(5) : name));
}

}  // namespace fleetprof
