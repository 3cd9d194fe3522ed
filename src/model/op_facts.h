// An op: what it is, and what its executions add up to. Times are picoseconds.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/peaks.h"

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
  bool estimated = false;  // Counted from the HLO, in whole or in part.

  void Add(const OpWork& other, double times = 1);
  bool operator==(const OpWork&) const = default;
};

void AddKnown(std::optional<double>& sum, std::optional<double> part);

struct OpKey {
  // The host runs a framework's own ops. XLA's CPU devices count as devices.
  enum class Place { kDevice, kSparseCore, kHost };

  Place place = Place::kDevice;
  std::string name;
  std::optional<uint64_t> program_id;
  std::string program;
  // What else tells it from its namesakes: the op that started a SparseCore's op, or the framework
  // op that launched a kernel outside any program.
  std::string owner;

  auto operator<=>(const OpKey&) const = default;
};

// Text that is not known is empty.
struct OpFacts {
  OpKey key;
  std::string category;
  std::string framework_op;
  std::string framework_type;
  std::string source;  // file:line
  std::string duplicate_of;
  // A TPU records these two. Elsewhere they are made from the instruction, when they are needed.
  std::string expression;
  std::string stack;
  std::shared_ptr<const hlo::Module> module;
  const hlo::Instruction* instruction = nullptr;
  OpWork work;  // Of one execution.
  // Its work is that of other ops, as a loop's is, so sums leave it out.
  bool runs_others = false;
  bool multiplies_matrices = false;
  // On a GPU: it belongs to no HLO op; each of its kernels is an execution.
  bool is_bare_kernel = false;
  bool is_one_kernel = false;

  bool operator==(const OpFacts&) const = default;
};

// Of one op or of several. Doubles, since a fleet's time can pass 2^63 picoseconds.
struct OpTotals {
  uint64_t count = 0;
  uint64_t kernels = 0;  // Only on a GPU, where one execution may launch several.
  double total = 0;
  double self = 0;
  double eager = 0;
  double on_tensor_cores = 0;
  double with_known_flops = 0;  // A part of `self`.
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

}  // namespace fleetprof
