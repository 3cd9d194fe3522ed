// A log directory as a running viewer sees it: always current, and never read twice for nothing.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "session/discovery/live_listing.h"
#include "session/session.h"

namespace fleetprof {

// Thread-safe. It does nothing until asked.
class Catalog {
 public:
  // Answers that are not the latest of their kind stay in memory as far as `memory_budget` allows.
  Catalog(Location root, size_t memory_budget, Merging merging);

  const Location& root() const { return root_; }
  LiveListing& listing() { return listing_; }

  // All sessions share one cache. They must not outlive the catalog.
  Session Open(std::shared_ptr<const ListedSession> listed) {
    return {std::move(listed), cache_, &background_};
  }

  // Frees the answers, and so the open files, of sessions that were deleted or have changed. It may
  // be called for every request: it looks at most once a second.
  void ForgetWhatIsNotIn(const Listing& listing);

 private:
  const Location root_;
  BackgroundQueue background_;  // Before the cache, whose timelines add to it.
  LiveListing listing_;
  const std::shared_ptr<ResultCache> cache_;
  std::atomic<std::chrono::steady_clock::time_point> next_forgetting_{};
};

}  // namespace fleetprof
