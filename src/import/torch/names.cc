#include "import/torch/names.h"
#include <algorithm>
#include <charconv>
#include "base/number.h"
#include "base/text.h"

namespace fleetprof::torch {
namespace {

bool BeginsWithAnyOf(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view each) { return text.starts_with(each); });
}

std::optional<uint64_t> NumberAfter(std::string_view text, std::string_view word) {
  const size_t at = text.find(word);
  uint64_t number = 0;
  const bool is_there =
      at != text.npos &&
      std::from_chars(text.begin() + at + word.size(), text.end(), number).ec == std::errc();
  return is_there ? std::optional(number) : std::nullopt;
}

// "step[DECODE bs=32]".
std::optional<ServingStep> ParseSglangStep(std::string_view name) {
  const std::optional<uint64_t> requests = NumberAfter(name, " bs=");
  if (!requests) return std::nullopt;
  constexpr std::pair<std::string_view, std::string_view> kModes[] = {
      {"[DECODE", "decode"}, {"MIXED", "mixed"},     {"VERIFY", "verify"}, {"DRAFT", "draft"},
      {"EXTEND", "prefill"}, {"PREFILL", "prefill"}, {"IDLE", "idle"}};
  const auto* mode =
      std::ranges::find_if(kModes, [&](const auto& each) { return Contains(name, each.first); });
  return ServingStep{mode == std::end(kModes) ? "step" : mode->second, *requests, true};
}

// "execute_context_1(888)_generation_3(3)" counts the requests in each phase.
std::optional<ServingStep> ParseVllmStep(std::string_view name) {
  const std::optional<uint64_t> prefilling = NumberAfter(name, "_context_");
  const std::optional<uint64_t> decoding = NumberAfter(name, "_generation_");
  if (!prefilling || !decoding) return std::nullopt;
  constexpr std::string_view kKinds[2][2] = {{"idle", "decode"}, {"prefill", "mixed"}};
  return ServingStep{kKinds[*prefilling > 0][*decoding > 0], *prefilling + *decoding, false};
}

}  // namespace

std::string_view WithoutAddress(std::string_view python_function) {
  if (!python_function.starts_with('<') || !python_function.ends_with('>')) return python_function;
  const size_t space = python_function.rfind(' ');
  const bool has_one =
      space != python_function.npos && python_function.substr(0, space).ends_with(" object at");
  return has_one ? python_function.substr(0, space - 3) : python_function;
}

bool NeedsScalars(std::string_view op) {
  return op.starts_with("aten::convolution") || op.starts_with("aten::_scaled_dot") ||
         op.starts_with("c10d::");
}

bool IsFrameworkAnnotation(std::string_view name) {
  return BeginsWithAnyOf(name, {"ProfilerStep#", "Optimizer.", "enumerate(DataLoader)", "## ",
                                "DistributedDataParallel.", "DataParallel."}) ||
         LaunchesCollective(name) || RunsCollective(name);
}

std::optional<int64_t> ProfilerStepNumber(std::string_view annotation) {
  constexpr std::string_view kPrefix = "ProfilerStep#";
  // Lightning puts words of its own first.
  const size_t at = annotation.find(kPrefix);
  if (at == annotation.npos) return std::nullopt;
  const std::optional<uint32_t> number = NumberIn<uint32_t>(annotation.substr(at + kPrefix.size()));
  return number ? std::optional<int64_t>(*number) : std::nullopt;
}

bool IsOptimizerStep(std::string_view annotation) {
  return annotation.starts_with("Optimizer.step#");
}

bool IsLoaderWait(std::string_view annotation) {
  return annotation.starts_with("enumerate(DataLoader)");
}

bool IsCompilation(std::string_view annotation) {
  return annotation == "entire_frame_compile" ||
         (annotation.ends_with(" (dynamo_timed)") && Contains(annotation, "compile"));
}

bool LaunchesCollective(std::string_view annotation) {
  return BeginsWithAnyOf(annotation, {"nccl:", "rccl:", "xccl:"});
}

bool RunsCollective(std::string_view annotation) {
  return BeginsWithAnyOf(annotation, {"gloo:", "mpi:"});
}

bool IsBackwardNode(std::string_view op) {
  return op.starts_with("autograd::engine::evaluate_function");
}

bool IsCommunicationOp(std::string_view op) {
  return BeginsWithAnyOf(op,
                         {"c10d::", "_c10d_functional", "c10d_functional", "record_param_comms"});
}

std::optional<ServingStep> ParseServingStep(std::string_view annotation) {
  if (annotation.starts_with("step[")) return ParseSglangStep(annotation);
  return annotation.starts_with("execute_") ? ParseVllmStep(annotation) : std::nullopt;
}

std::optional<std::string_view> ModuleOf(std::string_view python_function) {
  constexpr std::string_view kPrefix = "nn.Module: ";
  if (!python_function.starts_with(kPrefix)) return std::nullopt;
  return python_function.substr(kPrefix.size());
}

std::optional<std::string_view> ScopeOf(std::string_view annotation) {
  if (ProfilerStepNumber(annotation) || ParseServingStep(annotation) ||
      LaunchesCollective(annotation) || RunsCollective(annotation) ||
      BeginsWithAnyOf(annotation, {"## Call CompiledFxGraph", "DistributedDataParallel.forward"}))
    return std::nullopt;
  // "Forward 3" and "iteration #12" count calls, which would make each call's ops new ones.
  const size_t last = annotation.find_last_not_of("0123456789");
  if (last != annotation.npos && last + 1 < annotation.size() &&
      (annotation[last] == ' ' || annotation[last] == '#'))
    annotation = Trim(annotation.substr(0, last));
  return annotation.empty() ? std::nullopt : std::optional(annotation);
}

std::optional<std::string> UserSourceOf(std::string_view python_function) {
  const size_t close = python_function.find("): ");
  const size_t open = python_function.rfind('(', close);
  if (close == python_function.npos || open == python_function.npos) return std::nullopt;
  const std::string_view file = python_function.substr(0, open);
  const std::string_view line = python_function.substr(open + 1, close - open - 1);
  const bool is_library =
      BeginsWithAnyOf(file,
                      {"torch/", "triton/", "<", "multiprocessing/", "concurrent/futures/",
                       "contextlib.py", "functools.py", "runpy.py", "threading.py", "typing.py"}) ||
      Contains(file, "-packages/torch/") || Contains(file, "torchinductor_");
  if (is_library || !NumberIn<uint32_t>(line)) return std::nullopt;
  return std::string(file).append(":").append(line);
}

ThreadCall CallOfRuntime(std::string_view name) {
  const bool blocks =
      Contains(name, "Synchronize") || (Contains(name, "Memcpy") && !Contains(name, "Async"));
  return blocks ? ThreadCall::kSync : ThreadCall::kNone;
}

ThreadCall CallOfPython(std::string_view python_function) {
  if (!python_function.starts_with("queue.py(")) return ThreadCall::kNone;
  if (python_function.ends_with(": get")) return ThreadCall::kTake;
  return python_function.ends_with(": put") ? ThreadCall::kGive : ThreadCall::kNone;
}

bool LaunchesKernels(std::string_view runtime_call) {
  return Contains(runtime_call, "LaunchKernel") || Contains(runtime_call, "GraphLaunch");
}

Direction DirectionOfCopy(std::string_view name) {
  if (Contains(name, "HtoD") || Contains(name, "HOST_TO_DEVICE")) return Direction::kToDevice;
  if (Contains(name, "DtoH") || Contains(name, "DEVICE_TO_HOST")) return Direction::kToHost;
  const bool stays =
      Contains(name, "DtoD") || Contains(name, "PtoP") || Contains(name, "DEVICE_TO_DEVICE");
  return stays ? Direction::kOnDevices : Direction::kUnknown;
}

}  // namespace fleetprof::torch
