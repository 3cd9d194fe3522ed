// A log directory as a running viewer sees it: always current, and never read twice for nothing.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "catalog/errands.h"
#include "catalog/live_listing.h"
#include "catalog/report.h"
#include "catalog/result_cache.h"
#include "catalog/table_cache.h"
#include "catalog/timeline.h"

namespace fleetprof {

struct DiffSide;

// Thread-safe. It does nothing until asked.
class Catalog {
 public:
  // Results that are not the latest stay in memory as far as `memory_budget` bytes allow.
  Catalog(Location root, size_t memory_budget, Merging merging);

  const Location& root() const { return root_; }

  LiveListing& listing() { return listing_; }
  TableCache& tables() { return tables_; }

  // Both read again a session that had unreadable files, whose cause may have passed.
  std::shared_ptr<const Report> ReportOf(const Session& session);
  std::shared_ptr<const Timeline> OpenTimeline(const Session& session);

  // The report that ReportOf last gave, or a new one if that is no longer held.
  std::shared_ptr<const Report> LastReportOf(const Session& session);

  // It too reads again a session that had unreadable files.
  std::shared_ptr<const DiffSide> DiffSideOf(const Session& session);

  // The timeline that OpenTimeline last gave, or a new one if that is no longer held.
  std::shared_ptr<const Timeline> TimelineOf(const Session& session);

  // For a timeline that could no longer read one of its files, such as a copy in the cache.
  void ForgetTimelineOf(const Session& session);

  // Frees the results, and so the open files, of sessions that were deleted or have changed. It may
  // be called for every request: it looks at most once a second.
  void ForgetWhatIsNotIn(const Listing& listing);

 private:
  const Location root_;

  Errands errands_;  // Before the timelines, which add to it.
  LiveListing listing_;
  ResultCache<DiffSide> diff_sides_;
  ResultCache<Report> reports_;
  ResultCache<Timeline> timelines_;
  TableCache tables_;
  std::atomic<std::chrono::steady_clock::time_point> next_forgetting_{};
};

}  // namespace fleetprof
