// The parts of the page's data, which web/src/share/data.ts describes. Each takes its room, up to
// a share that leaves some for those after it, and notes what it had to leave out.
#pragma once

#include <optional>
#include <vector>

#include "server/page/room.h"
#include "session/session.h"

namespace fleetprof {

// figures.cc
// The report's JSON, less its problems and what only the viewer's links need.
Json ReportPart(const Report& report, const ModelWork& work, std::optional<size_t> limit,
                PageRoom& room);
Json ProblemsPart(std::vector<Problem> problems, PageRoom& room);
Json LayersPart(const KeptTable& layers, PageRoom& room);

// step_pictures.cc
// Both are null if there is nothing to draw.
Json StepBarsPart(const StepGrid& grid, PageRoom& room);
Json HeatPart(const Report& report, PageRoom& room);

// examples.cc
// A timeline for each of the report's first `findings`, or null where it has none. It reads only
// the files of the hosts that it draws, and adds what goes wrong with those to `problems`.
Json ExamplesPart(const ListedSession& session, const Report& report, size_t findings,
                  PageRoom& room, std::vector<Problem>& problems);

}  // namespace fleetprof
