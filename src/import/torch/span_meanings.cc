#include "import/torch/span_meanings.h"
#include "base/text.h"
#include "import/common/words.h"
#include "import/torch/names.h"

namespace fleetprof::torch {
namespace {

// Such as "train.py(57): save_checkpoint", or "<built-in function sleep>".
SpanMeaning MeaningOfFunction(std::string_view name) {
  if (name == "<built-in function collect>")
    return {.name = "gc.collect", .kind = WorkKind::kGc, .never_waits = true};
  if (name == "<built-in function sleep>") return {.name = "time.sleep", .never_waits = true};
  const std::string_view function = name.substr(name.rfind(' ') + 1);
  const std::string_view file = name.substr(0, name.find('('));
  if (name.starts_with("<built-in") || function.starts_with('<') || IsPythonPlumbing(file))
    return {.name = name, .is_plumbing = true};
  if (file.ends_with("torch/_dynamo/convert_frame.py") && function == "_compile")
    return {.name = name, .kind = WorkKind::kCompile};
  if (file.ends_with("torch/serialization.py") || Contains(file, "torch/distributed/checkpoint/"))
    return {.name = name, .kind = WorkKind::kCheckpoint};
  if (!UserSourceOf(name) || file == "queue.py" || file == "selectors.py") return {.name = name};
  return {.name = name, .author = Author::kUserFunction, .kind = KindOfUsersName(function)};
}

SpanMeaning MeaningOfAnnotation(std::string_view name) {
  if (IsLoaderWait(name))
    return {.name = name, .waits_for_loader = Contains(name, "_MultiProcessing")};

  const bool is_frameworks = IsFrameworkAnnotation(name) || name.starts_with("FSDP::") ||
                             name.starts_with("FullyShardedDataParallel.") ||
                             Contains(name, "dynamo");
  if (is_frameworks) return {.name = name, .kind = WorkKind::kLaunch};
  return {.name = ScopeOf(name).value_or(name),
          .author = Author::kUserAnnotation,
          .kind = KindOfUsersName(name)};
}

}  // namespace

SpanMeaning MeaningOfSpan(Category category, std::string_view name) {
  switch (category) {
    case Category::kPython:
      return MeaningOfFunction(name);
    case Category::kAnnotation:
      return MeaningOfAnnotation(name);
    case Category::kOp:
      return {.name = name, .kind = WorkKind::kLaunch};
    case Category::kRuntime:
      return {.name = name, .kind = WorkKind::kLaunch, .launches_kernels = LaunchesKernels(name)};
    default:
      if (name == "Python GC") return {.name = name, .kind = WorkKind::kGc, .never_waits = true};
      return {.name = name, .is_plumbing = true};
  }
}

}  // namespace fleetprof::torch
