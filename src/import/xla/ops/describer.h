// Finds out from the HLO what an event of a GPU or CPU stands for.
#pragma once

#include <map>
#include <span>
#include <string>

#include "model/op_facts.h"
#include "import/xla/program_library.h"
#include "base/expansion.h"
#include "import/xla/hlo/cost.h"

namespace fleetprof {

// One thread may use it at a time. Its arguments must outlive it. Many events may copy one text, so
// facts are paid for from `allowance`. Once that is overdrawn they are empty, and the caller must
// fail with its status.
class OpDescriber {
 public:
  OpDescriber(const HostPrograms& programs, TextAllowance& allowance)
      : programs_(programs), allowance_(allowance) {}

  OpFacts OfCpuOp(const EventType& type);
  // `annotation` is the framework op that the event names, or empty. An event that belongs to no
  // HLO op is an op of its own.
  OpFacts OfGpuEvent(const EventType& type, std::string_view annotation);

 private:
  OpFacts Paid(OpFacts facts);
  OpFacts OfKernelOrCopy(const EventType& type, std::string_view annotation);
  OpFacts OfHloOp(const EventType& type, std::string_view name);

  const HostPrograms& programs_;
  TextAllowance& allowance_;
  std::map<const hlo::Module*, hlo::CostModel> costs_;
};

// The arguments of a GPU event that may name its framework op, and the one of them that does.
inline constexpr std::string_view kAnnotations[] = {"name", "tf_op", "level 0"};
std::string_view AnnotationOf(const EventType& type, std::span<const ArgumentView> annotations);

// With no cost and no program's name.
OpFacts FactsOfInstruction(std::shared_ptr<const hlo::Module> module,
                           const hlo::Instruction& instruction);

// Both are empty where they are not known. A stack has a frame a line, the outermost first.
std::string ExpressionOf(const OpFacts& facts);
std::string StackOf(const OpFacts& facts);

}  // namespace fleetprof
