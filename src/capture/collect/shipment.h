#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "capture/collect/collect.h"
#include "capture/collect/delivery.h"
#include "capture/collect/file_kinds.h"
#include "capture/collect/held_file.h"
#include "capture/outage.h"

namespace fleetprof {

// One file, from when it is first seen: decides when it is ready, and ships it then.
class Shipment {
 public:
  enum class Phase {
    kFollowing,  // Waits for as long as it takes, and tries again after a failure.
    kFinishing,  // Waits only for a file that is being written; a failure is final.
    kLastCall,   // Waits for nothing.
  };

  // Says where the file goes. It is asked once the file is ready, until it answers.
  using Router = std::function<absl::StatusOr<Location>(std::shared_ptr<const FileReader> content)>;

  Shipment(HeldFile file, Router router);

  // The file has changed, perhaps after it was shipped and let go.
  void Resume(HeldFile file);

  // Whether Advance could do anything now.
  bool IsDue(Phase phase) const;

  // Ships the file if it is ready, which may take long. Shipments may advance in parallel.
  void Advance(Phase phase, Outage& outage);

  // Whether the file's only remaining copy is the one held here, and did not reach its target.
  bool NeedsRescue() const;
  absl::Status RescueTo(const Location& spare) const;

  // Whether its router has yet to answer, and may still be asked.
  bool AwaitsRouting() const { return !target_ && !finished_; }
  FileKind kind() const { return kind_; }
  // When its file was captured, or else 0. It reads the file.
  int64_t CaptureStartNs() const;
  // kFailed with no message until there is a result.
  const CollectedFile& result() const { return result_; }

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status ShipIfReady(Phase phase, Outage& outage);
  Clock::duration QuietTime(const FileInfo& info);
  void Record(const Receipt& receipt, bool whole);

  const FileKind kind_;
  const Router router_;
  std::optional<Location> target_;
  std::optional<HeldFile> file_;  // Let go once shipped, so that deleting it frees its space.
  bool finished_ = false;
  std::optional<Receipt> receipt_;
  CollectedFile result_;

  std::pair<uint64_t, int64_t> last_size_and_time_;
  std::optional<bool> is_whole_;  // At that size and time.
  Clock::time_point last_change_ = Clock::now();
  Clock::time_point not_before_;
  Clock::duration retry_wait_ = std::chrono::seconds(1);
};

}  // namespace fleetprof
