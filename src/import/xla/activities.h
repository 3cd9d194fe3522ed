// What an op or span of XLA or TensorFlow does, judged from its names.
#pragma once

#include <optional>
#include <string_view>

#include "model/label.h"

namespace fleetprof {

// `opcode` is an HLO opcode or a TPU op's category.
Activity ActivityOfOpcode(std::string_view opcode);

// Whether the op's time is that of the ops it runs, as a loop's is. Also takes TensorFlow's types.
bool IsControlFlow(std::string_view opcode);

// The opcode that an instruction's name suggests: "all-reduce" for all-reduce.4, and for psum.7.
std::string_view GuessOpcode(std::string_view instruction_name);

Activity ActivityOfGpuEvent(std::string_view name);
Direction DirectionOfGpuEvent(std::string_view name);
// Whether it is one of the kinds of overhead that NVIDIA's tracer records about itself.
bool IsTracerOverhead(std::string_view name);

// "MatMul" for "dense/MatMul:MatMul"; nothing if the name is not a TensorFlow op's.
std::optional<std::string_view> TensorFlowOpType(std::string_view name);
Activity ActivityOfTensorFlowOp(std::string_view type);

// Whether a framework's op, such as "gradients/dense/MatMul", lies in the backward pass's scope.
bool IsInBackwardPass(std::string_view op);

// For a span of the runtime itself: compilation, a transfer, or neither.
Activity ActivityOfRuntimeSpan(std::string_view name);

// "all-reduce" for all-reduce-start, psum.3, CollectiveReduceV2 and ncclKernel_AllReduce_RING.
// Empty if the name does not tell.
std::string_view GuessCollectiveKind(std::string_view name);

}  // namespace fleetprof
