#include "session/catalog.h"

#include <malloc.h>

namespace fleetprof {
namespace {

LiveListing::Searcher SearcherFor(const Location& root, Merging merging) {
  return [=](const Location& folder, const Store::PageVisitor& on_page) {
    return merging == Merging::kOn && folder == root ? SearchWithSiblings(folder, on_page)
                                                     : SearchProfiles(folder, on_page);
  };
}

// Each of malloc's arenas would keep the most that it ever held, so a busy viewer would creep up.
void ReturnFreeMemoryNowAndThen(BackgroundQueue& background) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kInterval = std::chrono::seconds(5);
  static std::atomic<Clock::time_point> due = Clock::now() + kInterval;
  if (Clock::now() < due.load()) return;
  due = Clock::now() + kInterval;
  background.Add([] { malloc_trim(0); });
}

}  // namespace

Catalog::Catalog(Location root, size_t memory_budget, Merging merging)
    : root_(std::move(root)),
      listing_(root_, SearcherFor(root_, merging), {}, merging),
      cache_(std::make_shared<ResultCache>(memory_budget)) {}

void Catalog::ForgetWhatIsNotIn(const Listing& listing) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_forgetting_.load()) return;
  next_forgetting_ = now + std::chrono::seconds(1);
  std::set<std::string> versions;
  for (const ListedSession& session : listing.sessions) versions.insert(session.Version());
  cache_->KeepOnly(versions);
  ReturnFreeMemoryNowAndThen(background_);
}

}  // namespace fleetprof
