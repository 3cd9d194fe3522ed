#include "capture/collect/session_sorter.h"

#include <fmt/core.h>

#include <algorithm>

#include "capture/collect/file_kinds.h"
#include "import/xplane/profile_names.h"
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

}  // namespace

absl::StatusOr<Location> SessionSorter::Place(const FileReader& trace) {
  Placed placed{.source = trace.info().location};
  FP_ASSIGN_OR_RETURN(placed.window, WindowIfKnown(ReadCaptureWindow(trace)));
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
    if (other.source.Name() != trace.source.Name()) continue;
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
  const absl::Status listed = StoreFor(folder).List(folder, ProfileSuffixes(), [&](ListPage page) {
    for (FileInfo& file : page.files) stored[std::string(file.location.Name())] = std::move(file);
    return true;
  });
  if (absl::IsUnavailable(listed)) return listed;
  if (stored.empty()) return Fit::kEmpty;

  Fit fit = Fit::kOtherHosts;
  for (int number = 1;; ++number) {
    const auto namesake = stored.find(NumberedName(trace.source.Name(), number));
    if (namesake == stored.end()) break;
    FP_ASSIGN_OR_RETURN(const auto window, WindowIfKnown(ReadCaptureWindow(namesake->second)));
    if (!window || AreSimultaneous(*window, *trace.window)) return Fit::kSameCapture;
    fit = Fit::kOtherCaptureOfHost;
  }
  if (fit == Fit::kOtherCaptureOfHost) return fit;
  FP_ASSIGN_OR_RETURN(const auto window, WindowIfKnown(ReadCaptureWindow(stored.begin()->second)));
  return window && MayOverlap(*window, *trace.window) ? Fit::kSameCapture : fit;
}

}  // namespace fleetprof
