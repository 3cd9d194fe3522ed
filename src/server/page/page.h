// A session's report as one HTML file that needs no server and no network.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "session/session.h"

namespace fleetprof {

inline constexpr size_t kMostPageBytes = 2'000'000;

// As `report` takes them.
struct PageChoice {
  std::optional<StepRange> steps;
  ModelWork work;
  std::optional<size_t> limit;
};

struct ReportPage {
  std::string html;  // Always under kMostPageBytes. The same files and choice give the same bytes.
  size_t hosts_read = 0;
  std::vector<Problem> problems;  // All of them, whether or not the page had room.
};

// NOT_FOUND if the session has none of the chosen steps.
absl::StatusOr<ReportPage> MakeReportPage(const Session& session, const PageChoice& choice,
                                          const OnProgress& on_progress = {});

}  // namespace fleetprof
