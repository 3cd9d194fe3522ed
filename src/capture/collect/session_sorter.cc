#include "capture/collect/session_sorter.h"

#include <fmt/core.h>

#include <algorithm>

#include "capture/collect/file_kinds.h"
#include "import/files/json_contents.h"
#include "import/files/profile_names.h"
#include "import/files/profile_window.h"
#include "import/files/trace_names.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

// Nothing for a trace that is cut off, or that this identity may not read.
absl::StatusOr<std::optional<CaptureWindow>> WindowIfKnown(
    absl::StatusOr<std::optional<CaptureWindow>> read) {
  if (!read.ok() && !absl::IsUnavailable(read.status())) return std::nullopt;
  return read;
}

// One worker's captures follow each other, and two workers of one name capture at once. Both read
// one clock, or nearly, so a gap of any length counts.
bool AreSimultaneous(const CaptureWindow& a, const CaptureWindow& b) {
  if (!a.has_stop() || !b.has_stop()) return MayOverlap(a, b);
  return a.start_unix_ns <= b.stop_unix_ns && b.start_unix_ns <= a.stop_unix_ns;
}

// The window of a stored trace, to be compared with `ours`.
absl::StatusOr<std::optional<CaptureWindow>> StoredWindow(const FileInfo& stored,
                                                          const CaptureWindow& ours) {
  if (IsXSpaceName(stored.location.Name())) return ReadProfileWindow(stored);
  FP_ASSIGN_OR_RETURN(const JsonContents head, ReadJsonContents(stored, OutlineDepth::kHead));
  if (!head.outline.first_ns) return std::nullopt;
  const int64_t start = NearestKinetoTime(*head.outline.first_ns, ours.start_unix_ns);
  return CaptureWindow{start, start + ours.stop_unix_ns - ours.start_unix_ns};
}

// As ReadProfileWindow. Of a JSON trace it is the first half only, since a stored one tells no more
// than its start without a download: so two overlap if they began within half a length.
absl::StatusOr<std::optional<CaptureWindow>> WindowToSortBy(
    std::shared_ptr<const FileReader> trace) {
  if (IsXSpaceName(trace->info().location.Name())) return ReadProfileWindow(std::move(trace));
  FP_ASSIGN_OR_RETURN(const JsonContents head, ReadJsonContents(*trace, OutlineDepth::kHead));
  const std::optional<int64_t> start = head.outline.first_ns;
  if (!start) return std::nullopt;
  FP_ASSIGN_OR_RETURN(const JsonContents whole, ReadJsonContents(*trace, OutlineDepth::kWhole));
  const int64_t length = whole.outline.last_ns.value_or(0) - whole.outline.first_ns.value_or(0);
  return CaptureWindow{*start, *start + length / 2};
}

}  // namespace

std::string_view WorkerOf(const Location& trace) {
  const std::string_view name = trace.Name();
  return IsXSpaceName(name) ? name : SplitWorkerAndTime(StemOf(name)).worker;
}

int64_t StartToSortBy(std::shared_ptr<const FileReader> trace) {
  if (IsXSpaceName(trace->info().location.Name())) {
    const auto window = ReadProfileWindow(std::move(trace)).value_or(std::nullopt);
    return window ? window->start_unix_ns : 0;
  }
  const absl::StatusOr<JsonContents> head = ReadJsonContents(*trace, OutlineDepth::kHead);
  return head.ok() ? head->outline.first_ns.value_or(0) : 0;
}

absl::StatusOr<Location> SessionSorter::Place(std::shared_ptr<const FileReader> trace) {
  Placed placed{.source = trace->info().location};
  FP_ASSIGN_OR_RETURN(placed.window, WindowIfKnown(WindowToSortBy(std::move(trace))));
  std::optional<int> chosen;
  for (placed.number = 1;; ++placed.number) {
    Fit fit = FitWithOwnTraces(placed);
    if (fit == Fit::kEmpty || fit == Fit::kOtherHosts) {
      FP_ASSIGN_OR_RETURN(const Fit stored, FitWithStoredTraces(placed));
      if (stored != Fit::kEmpty) fit = stored;
    }
    if (fit == Fit::kSameCapture || (!chosen && fit != Fit::kOtherCaptureOfHost)) {
      chosen = placed.number;
    }
    if (fit == Fit::kSameCapture || fit == Fit::kEmpty) break;
  }
  placed.number = *chosen;
  const std::lock_guard lock(mutex_);
  placed_.push_back(std::move(placed));
  return Folder(*chosen);
}

Location SessionSorter::FolderFor(const Location& source_folder) const {
  const std::lock_guard lock(mutex_);
  const auto latest = std::find_if(placed_.rbegin(), placed_.rend(), [&](const Placed& each) {
    return each.source.Parent() == source_folder;
  });
  return Folder(latest == placed_.rend() ? 1 : latest->number);
}

bool SessionSorter::HasPlacedFrom(const Location& source_folder) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(
      placed_, [&](const Placed& each) { return each.source.Parent() == source_folder; });
}

Location SessionSorter::Folder(int number) const {
  if (number == 1) return first_folder_;
  return first_folder_.Parent().Child(fmt::format("{}_{}", first_folder_.Name(), number));
}

SessionSorter::Fit SessionSorter::FitWithOwnTraces(const Placed& trace) const {
  const std::lock_guard lock(mutex_);
  Fit fit = Fit::kEmpty;
  for (const Placed& other : placed_) {
    if (other.number != trace.number) continue;
    if (fit == Fit::kEmpty) fit = Fit::kOtherHosts;
    if (WorkerOf(other.source) != WorkerOf(trace.source)) continue;
    // With no windows to go by, two folders of one run are two captures.
    const Location folder = trace.source.Parent();
    const Location other_folder = other.source.Parent();
    const bool together = trace.window && other.window
                              ? AreSimultaneous(*trace.window, *other.window)
                              : folder == other_folder || folder.Parent() != other_folder.Parent();
    if (together) return Fit::kSameCapture;
    fit = Fit::kOtherCaptureOfHost;
  }
  return fit;
}

absl::StatusOr<SessionSorter::Fit> SessionSorter::FitWithStoredTraces(const Placed& trace) const {
  if (!trace.window) return Fit::kEmpty;
  const Location folder = Folder(trace.number);
  std::map<std::string, FileInfo> stored;
  const bool is_xspace = IsXSpaceName(trace.source.Name());
  const absl::Status listed =
      StoreFor(folder).List(folder, CandidateSuffixes(), [&](ListPage page) {
        for (FileInfo& file : page.files) {
          const std::string name(file.location.Name());
          if (is_xspace ? IsXSpaceName(name) : MayNameJsonTrace(name))
            stored[name] = std::move(file);
        }
        return true;
      });
  if (absl::IsUnavailable(listed)) return listed;
  if (stored.empty()) return Fit::kEmpty;

  std::vector<const FileInfo*> namesakes;
  for (const auto& [name, file] : stored) {
    if (WorkerOf(file.location) == WorkerOf(trace.source)) namesakes.push_back(&file);
  }
  for (int number = 2; stored.contains(NumberedName(trace.source.Name(), number)); ++number) {
    namesakes.push_back(&stored[NumberedName(trace.source.Name(), number)]);
  }
  const CaptureWindow& ours = *trace.window;
  for (const FileInfo* namesake : namesakes) {
    FP_ASSIGN_OR_RETURN(const auto window, WindowIfKnown(StoredWindow(*namesake, ours)));
    if (!window || AreSimultaneous(*window, ours)) return Fit::kSameCapture;
  }
  if (!namesakes.empty()) return Fit::kOtherCaptureOfHost;
  FP_ASSIGN_OR_RETURN(const auto window, WindowIfKnown(StoredWindow(stored.begin()->second, ours)));
  // PyTorch's captures may follow each other more closely than the slack that MayOverlap allows.
  const bool together = window && (is_xspace ? MayOverlap : AreSimultaneous)(*window, ours);
  return together ? Fit::kSameCapture : Fit::kOtherHosts;
}

}  // namespace fleetprof
