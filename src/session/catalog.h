// A log directory as a running viewer sees it: always current, and never read twice for nothing.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "base/background_queue.h"
#include "base/result_cache.h"
#include "session/discovery/live_listing.h"
#include "session/load_timeline.h"
#include "session/report.h"
#include "session/table_cache.h"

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
  std::shared_ptr<const Report> ReportOf(const ListedSession& session);
  std::shared_ptr<const Timeline> OpenTimeline(const ListedSession& session);

  // The report that ReportOf last gave, or a new one if that is no longer held.
  std::shared_ptr<const Report> LastReportOf(const ListedSession& session);

  // It too reads again a session that had unreadable files.
  std::shared_ptr<const DiffSide> DiffSideOf(const ListedSession& session);

  // The timeline that OpenTimeline last gave, or a new one if that is no longer held.
  std::shared_ptr<const Timeline> TimelineOf(const ListedSession& session);

  // For a timeline that could no longer read one of its files, such as a copy in the cache.
  void ForgetTimelineOf(const ListedSession& session);

  // Frees the results, and so the open files, of sessions that were deleted or have changed. It may
  // be called for every request: it looks at most once a second.
  void ForgetWhatIsNotIn(const Listing& listing);

 private:
  const Location root_;

  BackgroundQueue background_;  // Before the timelines, which add to it.
  LiveListing listing_;
  ResultCache<DiffSide> diff_sides_;
  ResultCache<Report> reports_;
  ResultCache<Timeline> timelines_;
  TableCache tables_;
  std::atomic<std::chrono::steady_clock::time_point> next_forgetting_{};
};

}  // namespace fleetprof
