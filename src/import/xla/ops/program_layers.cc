#include "import/xla/ops/program_layers.h"
#include <algorithm>
#include "base/text.h"
#include "import/xla/activities.h"
#include "import/xla/hlo/collectives.h"
#include "import/xla/hlo/products.h"

namespace fleetprof {
namespace {

// An op that only passes an argument on has the argument's name, which has no scopes.
bool HasScopes(const hlo::Instruction& instruction) { return Contains(instruction.op_name, "/"); }

}  // namespace

ProgramLayers::ProgramLayers(const hlo::Module& module)
    : module_(module), uses_gradient_(module.instructions().size()) {
  const std::span<const hlo::Instruction> all = module.instructions();
  std::vector<bool> has_backward(module.computations().size());
  std::vector<bool> is_backward(all.size());
  bool has_backward_name = false;
  for (size_t i = 0; i < all.size(); ++i) {
    // Texts are interned, and the parts of a fusion often share one.
    if (i == 0 || all[i].op_name.data() != all[i - 1].op_name.data())
      has_backward_name = IsInBackwardPass(all[i].op_name);
    is_backward[i] =
        has_backward_name || std::ranges::any_of(all[i].called, [&](uint32_t callee) -> bool {
          return has_backward[callee];
        });
    if (is_backward[i]) has_backward[all[i].computation] = true;
    uses_gradient_[i] =
        is_backward[i] || std::ranges::any_of(all[i].operands, [&](uint32_t operand) -> bool {
          return uses_gradient_[operand];
        });
  }
  // An update may run in a branch or a loop. Callers come after what they call.
  std::vector<bool> is_given_gradient(has_backward.size());
  for (size_t i = all.size(); i-- > 0;) {
    if (is_given_gradient[all[i].computation]) uses_gradient_[i] = true;
    if (!uses_gradient_[i] || is_backward[i]) continue;
    for (const uint32_t callee : all[i].called) is_given_gradient[callee] = true;
  }
}

const hlo::Instruction* ProgramLayers::NamedWithin(const hlo::Instruction& instruction) const {
  if (HasScopes(instruction)) return &instruction;

  constexpr size_t kMostLookedAt = 64;
  auto body = hlo::BodyOf(module_, instruction);
  body = body.last(std::min(body.size(), kMostLookedAt));
  const auto named = std::find_if(body.rbegin(), body.rend(), HasScopes);
  return named == body.rend() ? nullptr : &*named;
}

const hlo::Instruction& ProgramLayers::NamedFor(const hlo::Instruction& instruction) const {
  constexpr int kMostHops = 6;
  const hlo::Instruction* at = &instruction;
  for (int hops = 0; hops <= kMostHops; ++hops) {
    if (const hlo::Instruction* named = NamedWithin(*at)) return *named;
    if (at->users.empty()) break;
    at = &module_.instructions()[at->users[0]];
  }
  return instruction;
}

const ScopedName& ProgramLayers::ScopesOf(const hlo::Instruction& instruction) {
  const hlo::Instruction& named = NamedFor(instruction);
  const auto [entry, is_new] = scopes_.try_emplace(named.op_name);
  if (is_new && HasScopes(named)) entry->second = ReadScopes(named.op_name);
  return entry->second;
}

const UserFrames& ProgramLayers::FramesOf(const hlo::Instruction& instruction) {
  const hlo::Instruction& named =
      instruction.source->file.empty() ? NamedFor(instruction) : instruction;
  const auto [entry, is_new] = frames_.try_emplace(named.source);
  if (!is_new) return entry->second;
  for (const hlo::SourceLocation& frame : module_.CallStack(named))
    entry->second.Add(frame.file, frame.line);
  return entry->second;
}

Layer ProgramLayers::LayerOf(const hlo::Instruction& instruction) {
  const ScopedName& scopes = ScopesOf(instruction);
  Layer layer = scopes.layer;
  if (layer.pass != Pass::kForward || scopes.is_differentiated) return layer;
  if (FramesOf(instruction).is_in_optimizer) {
    layer.pass = Pass::kOptimizer;
  } else if (uses_gradient_[module_.IndexOf(instruction)]) {
    // Summing the gradients over devices ends the backward pass.
    const bool sums = hlo::CollectiveKind(instruction.opcode) == "all-reduce" ||
                      hlo::CollectiveKind(instruction.opcode) == "reduce-scatter";
    layer.pass = sums ? Pass::kBackward : Pass::kOptimizer;
  }
  return layer;
}

}  // namespace fleetprof
