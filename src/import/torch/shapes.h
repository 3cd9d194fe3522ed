// An op's inputs, and the FLOPs and bytes that follow from them.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "import/torch/event_kinds.h"
#include "model/op_facts.h"

namespace fleetprof::torch {

// One argument of an op.
struct Input {
  std::string type;                // As PyTorch spells it: "float", "c10::BFloat16", "Scalar".
  std::vector<double> dimensions;  // For a list of tensors, those of the first.
  std::string_view scalar;         // Such as "1", "[2, 2]" or "True", where that is recorded.

  double Elements() const;
  std::optional<double> Bytes() const;
};

// Empty unless the profiler recorded shapes. The views point into `op`.
std::vector<Input> InputsOf(const EventKind& op);

// Its tensors, as in "bf16[16,1024], bf16[1024,256]".
std::string DescribeInputs(const EventKind& op);

// For "float" and "c10::BFloat16", and for a collective's "Float" and "BFloat16".
std::optional<int> BitsOf(std::string_view element_type);

// "matmul", "convolution" or "attention" for an op whose cost follows from its inputs; else empty.
// No such op calls another, so their costs add up.
std::string_view CostedClassOf(std::string_view op);

// Of one call. Nothing if the op is not of such a class, or its inputs were not recorded.
std::optional<OpWork> CostOf(const EventKind& op);

}  // namespace fleetprof::torch
