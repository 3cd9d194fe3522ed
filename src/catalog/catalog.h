// A log directory as a running viewer sees it: always current, and never read twice for nothing.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "catalog/discovery.h"
#include "catalog/report.h"
#include "catalog/result_cache.h"
#include "catalog/timeline.h"

namespace fleetprof {

// Thread-safe. It does nothing until asked.
class Catalog {
 public:
  // Timelines that are not the latest stay in memory as far as `memory_budget` bytes allow.
  Catalog(Location root, size_t memory_budget);

  const Location& root() const { return root_; }

  // From a search that began at most `max_age` ago. Callers at one time share one search.
  absl::StatusOr<std::shared_ptr<const Listing>> List(std::chrono::milliseconds max_age);

  // Both read again a session that had unreadable files, whose cause may have passed.
  std::shared_ptr<const Report> ReportOf(const Session& session);
  std::shared_ptr<const Timeline> OpenTimeline(const Session& session);

  // The timeline that OpenTimeline last gave, or a new one if that is no longer held.
  std::shared_ptr<const Timeline> TimelineOf(const Session& session);

 private:
  const Location root_;

  std::mutex listing_mutex_;
  std::chrono::steady_clock::time_point listed_at_;
  absl::StatusOr<std::shared_ptr<const Listing>> listing_;

  ResultCache<Report> reports_;
  ResultCache<Timeline> timelines_;
};

}  // namespace fleetprof
