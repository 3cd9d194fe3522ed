#include "analysis/xla/memory_use.h"
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <algorithm>
#include "base/number.h"
#include "base/text.h"
#include "import/common/words.h"
#include "import/xla/ops/program_layers.h"

namespace fleetprof {
namespace {

// Finds the layer that an argument such as "state.params['layers'][3]['mlp']['kernel']" belongs to.
class ArgumentLayers {
 public:
  ArgumentLayers(const hlo::Module& module, ProgramLayers& layers) {
    for (const hlo::Instruction& instruction : module.instructions()) {
      const std::string_view path = layers.ScopesOf(instruction).layer.path;
      if (by_end_.contains(path)) continue;
      by_end_[path] = path;
      // The tree of arguments lacks the outermost module's name.
      if (const size_t slash = path.find('/'); slash != path.npos)
        by_end_.try_emplace(path.substr(slash + 1), path);
    }
  }

  std::string LayerOf(std::string_view argument) const {
    constexpr std::string_view kNoLayers[] = {"params", "opt_state", "mu",
                                              "nu",     "trace",     "inner_state"};
    // Flax's NNX wraps each array in a variable.
    if (argument.ends_with(".value")) argument = argument.substr(0, argument.rfind('.'));
    std::vector<std::string> keys;
    const std::vector<std::string_view> parts = Split(argument, "[]'\".\\");
    for (size_t i = 1; i < parts.size(); ++i) {
      if (std::ranges::count(kNoLayers, parts[i]) > 0) {
        keys.clear();
      } else if (!NumberIn<uint64_t>(parts[i])) {
        keys.emplace_back(parts[i]);
      } else if (!keys.empty()) {
        keys.back().append("_").append(parts[i]);
      }
    }
    if (keys.empty()) return {};
    // The last key is the array's own name, unless a scope has it too.
    const std::string whole = fmt::to_string(fmt::join(keys, "/"));
    const std::string outer = whole.substr(0, keys.size() > 1 ? whole.rfind('/') : 0);
    for (const std::string_view path : {whole, outer}) {
      if (const auto known = by_end_.find(path); known != by_end_.end())
        return std::string(known->second);
    }
    return outer;
  }

 private:
  absl::flat_hash_map<std::string_view, std::string_view> by_end_;
};

}  // namespace

MemoryUse UseAtPeak(const hlo::Module& module, const MemorySpace& space) {
  ProgramLayers layers(module);
  const ArgumentLayers arguments(module, layers);
  MemoryUse use;
  for (const LiveBuffer& live : space.at_peak) {
    const hlo::Buffer& buffer = live.buffer;
    const hlo::Instruction* op = buffer.argument != nullptr ? buffer.argument : buffer.instruction;
    Layer layer = op == nullptr ? Layer() : layers.LayerOf(*op);
    MemoryKind kind = MemoryKind::kTemporaries;
    if (buffer.kind == hlo::BufferKind::kParameter) {
      const std::string_view name = op == nullptr ? "" : op->op_name;
      kind = KindOfArgument(name);
      layer.path = kind == MemoryKind::kInputs ? "" : arguments.LayerOf(name);
    } else if (buffer.kind == hlo::BufferKind::kOutput) {
      // Its memory may serve any other op until the result is written.
      std::tie(kind, layer.path) = std::pair(MemoryKind::kOutputs, "");
    } else if (buffer.kind == hlo::BufferKind::kConstant) {
      kind = MemoryKind::kConstants;
    } else if (layer.pass == Pass::kForward || layer.pass == Pass::kRecomputation) {
      kind = MemoryKind::kActivations;
    }
    const uint64_t padding = buffer.PaddingBytes();
    use[kind][layer.path] += buffer.bytes - padding;
    if (padding > 0) use[MemoryKind::kPadding][layer.path] += padding;
  }
  return use;
}

MemoryUse UseAtPeak(const MemoryPeak& peak) {
  MemoryUse use;
  const auto add = [&](MemoryKind kind, const std::string& layer, std::optional<int64_t> bytes) {
    if (bytes > 0) use[kind][layer] += *bytes;
  };
  add(MemoryKind::kOlder, "", peak.older_bytes);
  add(MemoryKind::kReserved, "", peak.sample.reserved_bytes);
  for (const LiveBlocks& blocks : peak.live) {
    if (!blocks.total_bytes) continue;
    const bool is_rounded =
        blocks.requested_bytes > 0 && blocks.requested_bytes < blocks.block_bytes;
    const int64_t padding = is_rounded ? (*blocks.block_bytes - *blocks.requested_bytes) *
                                             static_cast<int64_t>(blocks.count)
                                       : 0;
    add(blocks.purpose.kind, blocks.purpose.layer, *blocks.total_bytes - padding);
    add(MemoryKind::kPadding, blocks.purpose.layer, padding);
  }
  return use;
}

}  // namespace fleetprof
