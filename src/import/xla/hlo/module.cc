#include "import/xla/hlo/module.h"

#include <fmt/core.h>

#include "base/text.h"
#include "import/xla/hlo/module_storage.h"
#include "import/xla/hlo/schema.h"

namespace fleetprof::hlo {

std::string SourceLocation::ToString() const {
  return file.empty() ? "" : fmt::format("{}:{}", file, line);
}

Module::Module() : storage_(std::make_unique<Storage>()) {}
Module::~Module() = default;

std::string Module::NameOf(std::string_view hlo_proto) {
  return ToValidUtf8(Message(hlo_proto).Child(proto_field::kModule).Text(module_field::kName));
}

const Instruction* Module::Find(std::string_view instruction_name) const {
  const auto found = storage_->instruction_by_name.find(instruction_name);
  return found == storage_->instruction_by_name.end() ? nullptr : &instructions_[found->second];
}

std::vector<SourceLocation> Module::CallStack(const Instruction& instruction) const {
  std::vector<SourceLocation> stack;
  // Instructions share their frames, so each of many can claim all that the file holds.
  constexpr size_t kMostBytes = 128 << 10;
  size_t bytes = 0;
  for (uint32_t at = instruction.stack_frame; at != 0 && bytes < kMostBytes;
       at = storage_->frames[at].parent) {
    const SourceLocation& call = stack.emplace_back(storage_->frames[at].location);
    bytes += std::max<size_t>(call.file.size() + call.function.size(), 32);
  }
  if (stack.empty() && !instruction.source->file.empty()) stack.push_back(*instruction.source);
  return stack;
}

}  // namespace fleetprof::hlo
