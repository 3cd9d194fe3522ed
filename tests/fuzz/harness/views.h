// Uses what was parsed as the commands and the viewer do, since a value that a parser lets through
// may do its harm only there.
#pragma once

#include <array>
#include <span>
#include <string>

#include "model/trace.h"
#include "session/session.h"

namespace fleetprof::test {

// In memory, with a host for each of `profiles`.
Session SessionOf(std::span<const std::string> profiles);

// Each is true if it met no error.
bool ViewArguments(const Trace& trace);
bool ViewSelectedTables(const Session& session, const Selection& selection);
bool ViewReport(const Session& session);
bool ViewTables(const Session& session);
bool ViewTimeline(const Session& session);
bool ViewDiff(const Session& session);
bool ViewExport(const Session& session);

inline constexpr std::array kViews = {ViewReport, ViewTables, ViewTimeline, ViewDiff, ViewExport};

}  // namespace fleetprof::test
