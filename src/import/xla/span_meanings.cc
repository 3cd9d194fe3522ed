#include "import/xla/span_meanings.h"
#include <algorithm>
#include "base/text.h"
#include "import/common/words.h"
#include "import/xla/track_roles.h"

namespace fleetprof {
namespace {

// XLA's Python tracer gives a file's name without its folder, so libraries are known by those.
// These are JAX's, Flax's, Orbax's and Python's own, under names that a user's files seldom have.
constexpr std::string_view kLibraryFiles[] = {"array.py",
                                              "pjit.py",
                                              "pxla.py",
                                              "dispatch.py",
                                              "compiler.py",
                                              "mlir.py",
                                              "partial_eval.py",
                                              "linear_util.py",
                                              "traceback_util.py",
                                              "source_info_util.py",
                                              "tree_util.py",
                                              "lax.py",
                                              "lax_numpy.py",
                                              "array_methods.py",
                                              "ufuncs.py",
                                              "reductions.py",
                                              "indexing.py",
                                              "slicing.py",
                                              "prng.py",
                                              "random.py",
                                              "dtypes.py",
                                              "sharding_impls.py",
                                              "named_sharding.py",
                                              "mesh.py",
                                              "multihost_utils.py",
                                              "shard_map.py",
                                              "stages.py",
                                              "xla_bridge.py",
                                              "fromnumeric.py",
                                              "numeric.py",
                                              "shape_base.py",
                                              "_methods.py",
                                              "_npyio_impl.py",
                                              "npyio.py",
                                              "queue.py",
                                              "queues.py",
                                              "connection.py",
                                              "selectors.py",
                                              "socket.py",
                                              "ssl.py",
                                              "subprocess.py",
                                              "pickle.py",
                                              "encoder.py",
                                              "decoder.py",
                                              "gzip.py",
                                              "zipfile.py",
                                              "shutil.py",
                                              "pathlib.py",
                                              "checkpoint_manager.py",
                                              "checkpointer.py",
                                              "async_checkpointer.py",
                                              "polymorphic_function.py",
                                              "iterator_ops.py",
                                              "tensor_util.py"};
// Theirs too, but a user's may be so named, so what these call is judged by itself.
constexpr std::string_view kLikelyLibraryFiles[] = {
    "api.py", "core.py", "util.py", "config.py", "__init__.py", "sharding.py", "tree.py"};

// Such as "train.py:57 save_checkpoint", or "time sleep" for a built-in.
SpanMeaning MeaningOfFrame(std::string_view frame) {
  const std::string_view function = frame.substr(frame.rfind(' ') + 1);
  const size_t colon = frame.find(".py:");
  if (colon == frame.npos) {
    if (frame == "gc collect") return {.name = frame, .kind = WorkKind::kGc, .never_waits = true};
    return {.name = frame,
            .is_plumbing = frame.starts_with("builtins ") || frame.starts_with('<'),
            .never_waits = frame == "time sleep"};
  }
  const std::string_view file = frame.substr(0, colon + 3);
  if (function == "_xla_gc_callback") return {.name = function, .brackets_gc = true};
  if (IsPythonPlumbing(file)) return {.name = frame, .is_plumbing = true};
  if (std::ranges::count(kLikelyLibraryFiles, file) > 0) return {.name = frame};
  if (std::ranges::count(kLibraryFiles, file) > 0) {
    const bool saves = Contains(file, "checkpoint") && function != "should_save";
    return {.name = frame,
            .kind = saves ? std::optional(WorkKind::kCheckpoint) : std::nullopt,
            .hides_callees = true};
  }
  // "<lambda>" and "<genexpr>" say less than the function that they are written in.
  if (function.starts_with('<')) return {.name = frame, .is_plumbing = true};
  return {.name = frame, .author = Author::kUserFunction, .kind = KindOfUsersName(function)};
}

// A runtime names its spans after C++ functions and classes.
bool IsRuntimesName(std::string_view name) {
  constexpr std::string_view kPrefixes[] = {"DevicePut",
                                            "ParseArguments",
                                            "PjRt",
                                            "Pjit",
                                            "Eager",
                                            "TFE_",
                                            "Tpu",
                                            "TPU",
                                            "Xla",
                                            "XLA",
                                            "shard_args",
                                            "batched_",
                                            "Execute",
                                            "Transfer",
                                            "Wait for ",
                                            "Handle ",
                                            "PJRT_",
                                            "cpp_pjit",
                                            "ArrayImpl.",
                                            "ThenExecute",
                                            "Memcpy",
                                            "LoadProgram",
                                            "PrefetchProduce",
                                            "PrefetchConsume",
                                            "FunctionRun",
                                            "SessionRun",
                                            "Executor",
                                            "Acquire ",
                                            "Allocate",
                                            "MemoryAlloc",
                                            "MemoryDealloc",
                                            "ValidateInput",
                                            "convert_to_tensor"};
  const bool is_driver = (name.starts_with("cu") || name.starts_with("hip")) &&
                         name.find('_') == name.npos && ToLower(name) != name;
  return is_driver || name.find_first_of("(:") != name.npos ||
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

}  // namespace

SpanMeaning MeaningOfXlaSpan(const EventType& type) {
  const std::string_view name = type.name;
  if (name.starts_with('$')) return MeaningOfFrame(name.substr(1));
  if (IsLaunch(type) || type.has_correlation_id) {
    return {.name = name,
            .kind = WorkKind::kLaunch,
            .hides_callees = true,
            .launches_kernels = type.has_correlation_id && Contains(name, "Launch")};
  }
  if (name.starts_with("end: ")) return {.name = name, .is_plumbing = true};
  if (IsRuntimesName(type.long_name) || !type.op.empty())
    return {.name = name, .kind = WorkKind::kLaunch};
  return {.name = name, .author = Author::kUserAnnotation, .kind = KindOfUsersName(name)};
}

}  // namespace fleetprof
