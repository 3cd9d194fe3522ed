// Uses what was parsed as the commands and the viewer do, since a value that a parser lets through
// may do its harm only there.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "session/discovery/discovery.h"
#include "session/tables.h"
#include "model/trace.h"

namespace fleetprof::test {

// A host for each of `profiles`. The next call with that `name` replaces its files.
ListedSession WriteSession(std::span<const std::string> profiles,
                           std::string_view name = "session");

// Each is true if it met no error.
bool ViewArguments(const Trace& trace);
bool ViewSelectedTables(const ListedSession& session, std::span<const TableDefinition> definitions,
                        const Selection& selection);
bool ViewReport(const ListedSession& session);
bool ViewTables(const ListedSession& session);
bool ViewTimeline(const ListedSession& session);
bool ViewDiff(const ListedSession& session);
bool ViewExport(const ListedSession& session);

inline constexpr std::array kViews = {ViewReport, ViewTables, ViewTimeline, ViewDiff, ViewExport};

}  // namespace fleetprof::test
