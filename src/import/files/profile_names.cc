#include "import/files/profile_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text.h"
#include "import/files/trace_names.h"

namespace fleetprof {
namespace {

// macOS keeps a file's attributes under this prefix, on any file system but its own.
constexpr std::string_view kAppleDoublePrefix = "._";

// What nsys-jax puts into its zip in place of the report.
constexpr std::string_view kNsysJaxTrace = "report_nvtx_pushpop_trace.csv.xz";

// Takes the first of `ends` that `name` has off it.
bool TakeEnd(std::string_view& name, std::initializer_list<std::string_view> ends) {
  for (const std::string_view end : ends) {
    if (!EndsWithIgnoringCase(name, end)) continue;
    name.remove_suffix(end.size());
    return true;
  }
  return false;
}

bool TakePacking(std::string_view& name) { return TakeEnd(name, {".gz", ".zst"}); }

bool TakeXSpaceEnd(std::string_view& name) {
  TakePacking(name);
  return TakeEnd(name, {".xplane.pb", ".xplane.riegeli"});
}

// What `collect` set aside as cut off still gives its events.
bool TakeJsonEnd(std::string_view& name) {
  TakeEnd(name, {".incomplete"});
  TakePacking(name);
  return TakeEnd(name, {".json"});
}

// What training libraries write beside their checkpoints, and PyTorch's execution traces.
bool IsWellKnownJson(std::string_view stem) {
  constexpr std::string_view kNames[] = {
      "added_tokens", "args",         "config",        "dataset_info",       "hparams",
      "manifest",     "metadata",     "package",       "package-lock",       "params",
      "state",        "tokenizer",    "trainer_state", "special_tokens_map", "vocab",
      "all_results",  "eval_results", "train_results", "wandb-metadata",     "wandb-summary"};
  return std::ranges::count(kNames, ToLower(stem)) > 0 ||
         TakeEnd(stem, {"_config", ".index", ".et", "execution_trace"});
}

// nsys calls a report report1, report2 and so on, and its export likewise.
bool IsNsightExport(std::string_view name) {
  if (!TakeEnd(name, {".sqlite"})) return false;
  constexpr std::string_view kDefault = "report";
  const bool has_default_name =
      name.starts_with(kDefault) && name != kDefault &&
      std::ranges::all_of(name.substr(kDefault.size()), absl::ascii_isdigit);
  return has_default_name || ContainsIgnoringCase(name, "nsys") ||
         ContainsIgnoringCase(name, "nsight");
}

bool HasPart(std::string_view path, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(
      Split(path, "/"), [&](std::string_view part) { return std::ranges::count(names, part) > 0; });
}

}  // namespace

const Suffixes& ProfileSuffixes() {
  static const auto* const suffixes =
      new Suffixes{".xplane.pb",      ".xplane.pb.gz",      ".xplane.pb.zst",
                   ".xplane.riegeli", ".xplane.riegeli.gz", ".xplane.riegeli.zst",
                   ".trace.json",     ".trace.json.gz",     ".trace.json.zst"};
  return *suffixes;
}

Suffixes CandidateSuffixes() {
  return {".xplane*", ".json", ".json.*", ".pftrace", ".nsys-rep", ".sqlite"};
}

Suffixes MemberSuffixes() {
  Suffixes suffixes = CandidateSuffixes();
  suffixes.push_back(kNsysJaxTrace);
  return suffixes;
}

bool IsPackedName(std::string_view name) { return TakePacking(name); }

bool IsXSpaceName(std::string_view name) { return TakeXSpaceEnd(name); }

bool MayNameJsonTrace(std::string_view name) {
  return TakeJsonEnd(name) && !name.starts_with('.') && !IsWellKnownJson(name);
}

bool IsJsonTraceName(std::string_view name) {
  if (!MayNameJsonTrace(name)) return false;
  const bool is_packed = !EndsWithIgnoringCase(name, ".json");
  TakeJsonEnd(name);
  if (TakeEnd(name, {".trace"}) || StartsWithIgnoringCase(name, "libkineto_activities"))
    return true;
  // torchtitan's rank3_trace.json, and Megatron's rank-3.json.gz.
  const bool says_trace = TakeEnd(name, {"_trace"});
  return (says_trace || is_packed) && RankInName(name) && ToLower(LessRank(name)) == "rank";
}

bool IsTorchProfilerName(std::string_view name) {
  return TakeJsonEnd(name) && TakeEnd(name, {".pt.trace"});
}

bool SuggestsProfile(std::string_view name) {
  if (IsProfileName(name)) return true;
  return MayNameJsonTrace(name) && (RankInName(name) || ContainsIgnoringCase(name, "trace") ||
                                    ContainsIgnoringCase(name, "profil"));
}

std::string_view StemOf(std::string_view name) {
  std::string_view stem = name;
  if (!TakeXSpaceEnd(stem)) {
    stem = name;
    if (!TakeJsonEnd(stem)) return name;
    TakeEnd(stem, {".pt.trace", ".trace"});
  }
  return stem.empty() ? name : stem;
}

bool IsSystemLitter(std::string_view relative_path) {
  return HasPart(relative_path, {"__MACOSX", ".AppleDouble", "@eaDir", ".snapshot", "$RECYCLE.BIN",
                                 ".ipynb_checkpoints"}) ||
         std::ranges::any_of(Split(relative_path, "/"), [](std::string_view part) {
           return part.starts_with(kAppleDoublePrefix) || part.starts_with(".Trash");
         });
}

bool IsAmongPackages(std::string_view relative_path) {
  return HasPart(relative_path,
                 {"node_modules", "site-packages", "conda-meta", ".git", ".fleetprof"});
}

std::optional<UnreadForm> UnreadFormOf(std::string_view name) {
  if (IsProfileName(name) || name.starts_with('.')) return std::nullopt;
  if (HasAnySuffix(name, {".md5", ".sha256", ".crc", ".dvc"})) return std::nullopt;
  const std::string lower = ToLower(name);
  const bool is_packed_otherwise = HasAnySuffix(name, {".xz", ".bz2", ".lz4"});
  constexpr std::string_view kPackedOtherwise = "only gzip and zstd are unpacked. Unpack it";
  if (const size_t at = lower.find(".xplane"); at != lower.npos) {
    UnreadForm form{.host = name.substr(0, at), .is_xspace = true};
    if (lower.ends_with(".incomplete")) {
      form.why = "it was cut off when it was collected";
    } else if (is_packed_otherwise) {
      form.why = kPackedOtherwise;
    } else {
      form.why = "a profile's name ends in .xplane.pb or .xplane.riegeli";
      form.is_xspace = false;
    }
    return form;
  }
  if (is_packed_otherwise && Contains(lower, ".trace.json")) {
    return UnreadForm{.why = kPackedOtherwise};
  }
  if (lower.ends_with(".pftrace")) {
    return UnreadForm{.why = "Perfetto's traces are not a format that fleetprof reads"};
  }
  if (lower.ends_with(".nsys-rep")) {
    return UnreadForm{.why = "Nsight's reports are not a format that fleetprof reads"};
  }
  if (IsNsightExport(name) || lower.ends_with(kNsysJaxTrace)) {
    return UnreadForm{.why = "Nsight's exports are not a format that fleetprof reads"};
  }
  return std::nullopt;
}

bool IsNamedByClock(const Location& folder) {
  return std::ranges::equal(folder.Name(), std::string_view("0000_00_00_00_00_00"), {},
                            [](char c) { return c >= '0' && c <= '9' ? '0' : c; });
}

}  // namespace fleetprof
