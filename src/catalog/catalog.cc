#include "catalog/catalog.h"

#include "catalog/load.h"

namespace fleetprof {
namespace {

constexpr size_t kReportsKept = 256;

LiveListing::Searcher SearcherFor(const Location& root, Merging merging) {
  return [=](const Location& folder, const Store::PageVisitor& on_page) {
    return merging == Merging::kOn && folder == root ? SearchWithSiblings(folder, on_page)
                                                     : SearchProfiles(folder, on_page);
  };
}

}  // namespace

Catalog::Catalog(Location root, size_t memory_budget, Merging merging)
    : root_(std::move(root)),
      listing_(root_, SearcherFor(root_, merging), {}, merging),
      reports_(kReportsKept, [](const Report&) { return size_t{1}; }),
      timelines_(memory_budget - memory_budget / 3, &Timeline::MemoryBytes),
      tables_(memory_budget / 3) {}

std::shared_ptr<const Report> Catalog::ReportOf(const Session& session) {
  reports_.ForgetIf(session.name, [](const Report& old) { return CountErrors(old.problems) > 0; });
  return reports_.Get(session.name, session.Version(), [&] { return MakeReport(session); });
}

std::shared_ptr<const Timeline> Catalog::OpenTimeline(const Session& session) {
  timelines_.ForgetIf(session.name,
                      [](const Timeline& old) { return CountErrors(old.problems) > 0; });
  return TimelineOf(session);
}

std::shared_ptr<const Timeline> Catalog::TimelineOf(const Session& session) {
  return timelines_.Get(session.name, session.Version(), [&] { return MakeTimeline(session); });
}

}  // namespace fleetprof
