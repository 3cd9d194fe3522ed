// What the names of PyTorch's events tell.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include "model/label.h"

namespace fleetprof::torch {

// "<built-in method item of Tensor object" for "<built-in method item of Tensor object at 0x7f>".
std::string_view WithoutAddress(std::string_view python_function);

// Whether an op's scalar inputs decide its cost or its peer.
bool NeedsScalars(std::string_view op);

// One that PyTorch itself opens around a step, an optimizer, a data loader or a collective.
bool IsFrameworkAnnotation(std::string_view name);

// 7 for "ProfilerStep#7".
std::optional<int64_t> ProfilerStepNumber(std::string_view annotation);
bool IsOptimizerStep(std::string_view annotation);
bool IsLoaderWait(std::string_view annotation);
bool IsCompilation(std::string_view annotation);
// "nccl:all_reduce" only launches a kernel. "gloo:all_reduce" is the collective itself.
bool LaunchesCollective(std::string_view annotation);
bool RunsCollective(std::string_view annotation);

// The span in which autograd runs one node of the backward pass.
bool IsBackwardNode(std::string_view op);
// It hands a collective to its backend, or waits for one.
bool IsCommunicationOp(std::string_view op);

// One pass of vLLM's or SGLang's model over a batch.
struct ServingStep {
  std::string_view kind;  // "prefill", "decode" and so on.
  uint64_t requests;
  bool is_sglangs;
};
std::optional<ServingStep> ParseServingStep(std::string_view annotation);

// "Linear_3" for the Python tracer's "nn.Module: Linear_3".
std::optional<std::string_view> ModuleOf(std::string_view python_function);

// The name under which an annotation is a scope of the ops in it; nothing if it says no more than
// its ops or its step do.
std::optional<std::string_view> ScopeOf(std::string_view annotation);

// "model.py:42" for "model.py(42): forward". Nothing for PyTorch's and Python's own functions.
std::optional<std::string> UserSourceOf(std::string_view python_function);

ThreadCall CallOfRuntime(std::string_view name);
ThreadCall CallOfPython(std::string_view python_function);
bool LaunchesKernels(std::string_view runtime_call);

Direction DirectionOfCopy(std::string_view name);

}  // namespace fleetprof::torch
