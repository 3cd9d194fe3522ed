#include "analysis/xla/neighbourhood.h"

#include <algorithm>

namespace fleetprof {
namespace {

bool OnlySelects(const hlo::Instruction& op) {
  return op.opcode == "get-tuple-element" && op.operands.size() == 1;
}

void Spread(const hlo::Module& module, uint32_t start, int depth, int sign,
            std::vector<Neighbour>& found) {
  const auto edges = sign < 0 ? &hlo::Instruction::operands : &hlo::Instruction::users;
  std::vector<bool> seen(module.instructions().size());
  std::vector<uint32_t> frontier = {start};
  for (int distance = 0; distance < depth && !frontier.empty(); ++distance) {
    std::vector<uint32_t> next;
    for (size_t i = 0; i < frontier.size(); ++i) {
      for (const uint32_t other : module.instructions()[frontier[i]].*edges) {
        if (seen[other]) continue;
        seen[other] = true;
        (OnlySelects(module.instructions()[other]) ? frontier : next).push_back(other);
      }
    }
    for (const uint32_t op : next) found.push_back({sign * (distance + 1), op});
    frontier = std::move(next);
  }
}

}  // namespace

std::vector<uint32_t> ProducersOf(const hlo::Module& module, uint32_t op) {
  const std::span<const hlo::Instruction> all = module.instructions();
  std::vector<uint32_t> producers;
  for (uint32_t operand : all[op].operands) {
    while (OnlySelects(all[operand])) operand = all[operand].operands[0];
    producers.push_back(operand);
  }
  return producers;
}

std::vector<Neighbour> NeighboursOf(const hlo::Module& module, uint32_t op, int depth) {
  std::vector<Neighbour> found = {{0, op}};
  for (const int sign : {-1, 1}) Spread(module, op, depth, sign, found);
  std::ranges::sort(found);
  return found;
}

std::vector<uint32_t> CalleesOf(const hlo::Module& module, const hlo::Instruction& op) {
  std::vector<bool> called(op.computation);
  for (const uint32_t callee : op.called) called[callee] = true;
  std::vector<uint32_t> callees;
  for (uint32_t index = op.computation; index-- > 0;) {
    if (!called[index]) continue;
    callees.push_back(index);
    for (const hlo::Instruction& inner : module.InstructionsOf(module.computations()[index])) {
      for (const uint32_t callee : inner.called) called[callee] = true;
    }
  }
  return callees;
}

}  // namespace fleetprof
