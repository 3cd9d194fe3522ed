// An op: what it is, and what its executions add up to. Times are picoseconds.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/layer.h"
#include "model/op.h"
#include "model/peaks.h"
#include "model/waste.h"

namespace fleetprof {

namespace hlo {
class Module;
struct Instruction;
}  // namespace hlo

// A figure that is not known has no value. A sum holds the parts that are known.
struct OpWork {
  std::optional<double> flops;
  // As many 16-bit FLOPs as would take the hardware as long.
  std::optional<double> normalized_flops;
  std::optional<double> bytes;
  ByMemoryPath bytes_on;
  bool estimated = false;  // Counted from shapes, in whole or in part.

  void Add(const OpWork& other, double times = 1);
  bool operator==(const OpWork&) const = default;
};

void AddKnown(std::optional<double>& sum, const std::optional<double>& part);

// Text that is not known is empty.
struct OpFacts {
  Op key;
  std::string category;
  std::string framework_op;
  std::string framework_type;
  std::string source;  // The user's file:line.
  Layer layer;
  // What a person calls it, which its repeats share: "dot_general", "all-reduce", "aten::addmm".
  std::string title;
  std::string data_type;  // Of a product's operands, else of its result or first input: "bf16".
  std::optional<Waste> waste;
  std::string duplicate_of;
  std::string inputs;  // Their types and shapes, for an op outside any compiled program.
  std::string shape;   // Of its result, without a layout.
  // Its turn in the program, if it is in the entry computation and the file holds that.
  uint32_t turn = UINT32_MAX;
  // A TPU records these two. Elsewhere they are made from the instruction, when they are needed.
  std::string expression;
  std::string stack;
  std::shared_ptr<const hlo::Module> module;
  const hlo::Instruction* instruction = nullptr;
  OpWork work;  // Of one execution.
  // Its work is that of other ops, as a loop's is, so sums leave it out.
  bool runs_others = false;
  bool multiplies_matrices = false;
  bool communicates = false;     // Its label's activity is a collective. MeasureOps sets it.
  bool has_no_estimate = false;  // The file gives it a cost of nothing, unless its events say more.
  // It is or may be a matrix product, but the file does not tell of what shapes.
  bool hides_flops = false;
  bool is_bare_kernel = false;  // As its label says.
  // Of a transfer that goes on behind other ops.
  enum class Half : uint8_t { kNeither, kStart, kDone } half = Half::kNeither;

  std::string_view ShapeOrInputs() const { return shape.empty() ? inputs : shape; }
  bool operator==(const OpFacts&) const = default;
};

// Of one op or of several. Doubles, since a job's time can pass 2^63 picoseconds.
struct OpTotals {
  uint64_t count = 0;
  uint64_t kernels = 0;  // Only on a GPU, where one execution may launch several.
  uint64_t calls = 0;    // Of the framework op that it is, or that it begins.
  double total = 0;
  double self = 0;
  double eager = 0;
  double on_tensor_cores = 0;
  double maybe_on_tensor_cores = 0;  // In kernels of which nothing tells.
  double with_known_flops = 0;       // A part of `self`.
  std::optional<double> dma_stall;
  std::optional<double> joules;
  OpWork work;
  // Where the devices differ, their mean by time; no value unless all have one.
  Peaks peaks;
  // The work was done behind other ops, so its own time gives no rate.
  bool is_hidden = false;

  void Add(const OpTotals& other);
  // The op's part in a sum over ops, which holds no time and no work twice.
  OpTotals Own(const OpFacts& facts) const;
};

struct DeviceUse {
  std::string name;  // As a plane's: "/device:TPU:0".
  DeviceModel model;
  double span = 0;  // From its first event to its last, within the steps that were asked for.
  double busy = 0;  // The part of it in which some op ran.
  std::optional<double> duty_cycle;
  bool is_sparse_core = false;  // Its time is within that of the ops that it works for.
  OpWork work;
  bool lacks_work = false;  // So much of its work is hidden that none is given.
  // Over the whole capture, where the profiler read them from the host's TPUs.
  std::optional<double> mxu_utilization;
  std::optional<double> hbm_utilization;
};

}  // namespace fleetprof
