#include "catalog/catalog.h"

#include "catalog/diff.h"
#include "catalog/load.h"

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

}  // namespace

Catalog::Catalog(Location root, size_t memory_budget, Merging merging)
    : root_(std::move(root)),
      listing_(root_, SearcherFor(root_, merging), {}, merging),
      diff_sides_(kDiffSidesKept, [](const DiffSide&) { return size_t{1}; }),
      reports_(memory_budget / 8, BytesOf),
      timelines_(memory_budget / 8 * 5, &Timeline::MemoryBytes),
      tables_(memory_budget / 4) {}

std::shared_ptr<const Report> Catalog::ReportOf(const Session& session) {
  reports_.ForgetIf(session.name, [](const Report& old) { return CountErrors(old.problems) > 0; });
  return LastReportOf(session);
}

std::shared_ptr<const Report> Catalog::LastReportOf(const Session& session) {
  return reports_.Get(session.name, session.Version(),
                      [&] { return MakeReport(session, {}, WithGrid::kYes); });
}

std::shared_ptr<const DiffSide> Catalog::DiffSideOf(const Session& session) {
  diff_sides_.ForgetIf(session.name,
                       [](const DiffSide& old) { return CountErrors(old.problems) > 0; });
  return diff_sides_.Get(session.name, session.Version(), [&] { return ReadDiffSide(session); });
}

std::shared_ptr<const Timeline> Catalog::OpenTimeline(const Session& session) {
  timelines_.ForgetIf(session.name,
                      [](const Timeline& old) { return CountErrors(old.problems) > 0; });
  return TimelineOf(session);
}

std::shared_ptr<const Timeline> Catalog::TimelineOf(const Session& session) {
  return timelines_.Get(session.name, session.Version(),
                        [&] { return MakeTimeline(session, &errands_); });
}

}  // namespace fleetprof
