#include "session/catalog.h"

#include <malloc.h>

#include "session/diff.h"
#include "session/load.h"

namespace fleetprof {
namespace {

constexpr size_t kDiffSidesKept = 8;

size_t BytesOf(const Report& report) { return 1'000'000 + report.grid.MemoryBytes(); }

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
      diff_sides_(kDiffSidesKept, [](const DiffSide&) { return size_t{1}; }),
      reports_(memory_budget / 8, BytesOf),
      timelines_(memory_budget / 8 * 5, &Timeline::MemoryBytes),
      tables_(memory_budget / 4) {}

std::shared_ptr<const Report> Catalog::ReportOf(const ListedSession& session) {
  reports_.ForgetIf(session.name, [](const Report& old) { return CountErrors(old.problems) > 0; });
  return LastReportOf(session);
}

std::shared_ptr<const Report> Catalog::LastReportOf(const ListedSession& session) {
  return reports_.Get(session.name, session.Version(),
                      [&] { return MakeReport(session, {}, WithGrid::kYes); });
}

std::shared_ptr<const DiffSide> Catalog::DiffSideOf(const ListedSession& session) {
  diff_sides_.ForgetIf(session.name,
                       [](const DiffSide& old) { return CountErrors(old.problems) > 0; });
  return diff_sides_.Get(session.name, session.Version(), [&] { return ReadDiffSide(session); });
}

std::shared_ptr<const Timeline> Catalog::OpenTimeline(const ListedSession& session) {
  timelines_.ForgetIf(session.name,
                      [](const Timeline& old) { return CountErrors(old.problems) > 0; });
  return TimelineOf(session);
}

std::shared_ptr<const Timeline> Catalog::TimelineOf(const ListedSession& session) {
  return timelines_.Get(session.name, session.Version(),
                        [&] { return MakeTimeline(session, &background_); });
}

void Catalog::ForgetTimelineOf(const ListedSession& session) {
  timelines_.ForgetIf(session.name, [](const Timeline&) { return true; });
}

void Catalog::ForgetWhatIsNotIn(const Listing& listing) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_forgetting_.load()) return;
  next_forgetting_ = now + std::chrono::seconds(1);
  std::set<std::string> versions;
  for (const ListedSession& session : listing.sessions) versions.insert(session.Version());
  diff_sides_.KeepOnly(versions);
  reports_.KeepOnly(versions);
  timelines_.KeepOnly(versions);
  tables_.KeepOnly(versions);
  ReturnFreeMemoryNowAndThen(background_);
}

}  // namespace fleetprof
