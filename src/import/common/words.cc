#include "import/common/words.h"
#include <absl/strings/ascii.h>
#include <algorithm>
#include <cctype>
#include "base/text.h"

namespace fleetprof {
namespace {

// Lower case, with a space at each word boundary of snake_case and CamelCase.
std::string SpaceWords(std::string_view name) {
  std::string spaced;
  unsigned char previous = 0;
  for (const unsigned char c : name) {
    if (absl::ascii_isupper(c) && absl::ascii_islower(previous)) spaced += ' ';
    spaced += absl::ascii_isalpha(c) ? absl::ascii_tolower(c) : ' ';
    previous = c;
  }
  return spaced;
}

class Words {
 public:
  explicit Words(std::string_view name) : spaced_(SpaceWords(name)), list_(Split(spaced_, " ")) {}
  Words(const Words&) = delete;

  bool HasAnyOf(std::initializer_list<std::string_view> wanted) const {
    return std::ranges::find_first_of(list_, wanted) != list_.end();
  }
  bool IsOneOf(std::initializer_list<std::string_view> wanted) const {
    return list_.size() == 1 && HasAnyOf(wanted);
  }

 private:
  const std::string spaced_;
  const std::vector<std::string_view> list_;
};

}  // namespace

std::optional<bool> NameShowsTensorCores(std::string_view kernel) {
  // Libraries name a kernel after its matrix instruction: those of Volta to Hopper, then AMD's.
  constexpr std::string_view kMarks[] = {"h884",  "s884",     "h1688",  "s1688",  "c1688",
                                         "16816", "i8816",    "i16832", "hmma",   "xmma_",
                                         "gmma",  "tensorop", "nvjet",  "_MI16x", "_MI32x"};
  constexpr std::string_view kPlainMarks[] = {"sgemm", "dgemm", "cgemm", "scudnn", "simt", "ffma"};
  const auto shows = [&](std::string_view mark) { return kernel.find(mark) != kernel.npos; };
  if (std::ranges::any_of(kMarks, shows)) return true;
  return std::ranges::any_of(kPlainMarks, shows) ? std::optional(false) : std::nullopt;
}

std::string_view CollectiveKindIn(std::string_view name) {
  std::string letters = ToLower(name);
  std::erase_if(letters, [](unsigned char c) { return !std::isalpha(c); });
  // The first match counts, so a word comes before those that it contains.
  constexpr std::pair<std::string_view, std::string_view> kKinds[] = {
      {"reducescatter", "reduce-scatter"},
      {"allreduce", "all-reduce"},
      {"collectivereduce", "all-reduce"},
      {"gather", "all-gather"},
      {"alltoall", "all-to-all"},
      {"permute", "collective-permute"},
      {"sendrecv", "send-recv"},
      {"broadcast", "broadcast"},
      {"bcast", "broadcast"},
      {"reduce", "reduce"},
      {"barrier", "barrier"}};
  for (const auto& [word, kind] : kKinds) {
    if (letters.find(word) != std::string::npos) return kind;
  }
  return {};
}

bool SoundsLikeInput(std::string_view name) {
  if (name.starts_with("IteratorGetNext")) return true;
  // The runtimes' own spans speak of inputs and loading too, but no user names a span like this.
  if (name.find("::") != std::string_view::npos || name.find('(') != std::string_view::npos ||
      name.starts_with("Eager")) {
    return false;
  }
  const Words words(name);
  if (words.HasAnyOf({"dataloader", "dataloading", "infeed"})) return true;
  // Ranks that exchange their inputs, as for sharded embeddings, wait for each other.
  if (words.HasAnyOf({"dist"}) || name.find("all2all") != name.npos) return false;
  return words.IsOneOf({"data", "dataset", "input", "inputs"}) ||
         (words.HasAnyOf({"batch", "batches", "data", "dataset", "input", "inputs"}) &&
          words.HasAnyOf({"load", "loader", "loading", "next", "get", "fetch", "prefetch", "read",
                          "wait", "pipeline", "iterator", "prepare", "preprocess"}));
}

std::optional<WorkKind> KindOfUsersName(std::string_view name) {
  if (SoundsLikeInput(name)) return WorkKind::kInput;
  const Words words(name);
  if (words.IsOneOf({"batches", "collate"})) return WorkKind::kInput;
  if (words.HasAnyOf({"gc", "garbage"})) return WorkKind::kGc;
  // The word alone, in a longer name, is as likely to mean that activations are computed again.
  const bool saves = words.IsOneOf({"checkpoint", "ckpt", "save"}) ||
                     (words.HasAnyOf({"maybe"}) && words.HasAnyOf({"checkpoint"})) ||
                     (words.HasAnyOf({"save", "saving", "write", "dump"}) &&
                      words.HasAnyOf({"checkpoint", "checkpoints", "ckpt", "model", "state",
                                      "params", "weights", "snapshot", "pretrained"}));
  return saves ? std::optional(WorkKind::kCheckpoint) : std::nullopt;
}

bool SoundsLikeOptimizer(std::string_view name) {
  const Words words(name);
  return words.HasAnyOf({"optimizer", "optimiser", "optim", "optax", "adam", "adamw", "adafactor",
                         "adagrad", "rmsprop", "sgd", "muon"}) ||
         (words.HasAnyOf({"apply", "update"}) &&
          words.HasAnyOf({"gradients", "grads", "updates", "params", "weights", "opt"}));
}

MemoryKind KindOfArgument(std::string_view name) {
  // An optimizer's state has the shape of the parameters' tree, names and all.
  const Words words(name);
  const bool is_moment = Contains(name, ".mu[") || Contains(name, ".nu[") ||
                         Contains(name, ".trace[") || Contains(name, ".mu.") ||
                         Contains(name, ".nu.");
  if (is_moment || words.HasAnyOf({"opt", "optimizer", "optimiser", "optim", "adam", "momentum",
                                   "moments", "velocity"}))
    return MemoryKind::kOptimizerState;
  return words.HasAnyOf({"param", "params", "parameters", "weight", "weights", "kernel", "bias",
                         "model", "variables"})
             ? MemoryKind::kParameters
             : MemoryKind::kInputs;
}

bool IsPythonPlumbing(std::string_view file) {
  constexpr std::string_view kFiles[] = {"threading.py", "thread.py", "contextlib.py", "runpy.py",
                                         "functools.py", "app.py",    "profiler.py",   "_base.py"};
  return std::ranges::count(kFiles, file) > 0;
}

}  // namespace fleetprof
