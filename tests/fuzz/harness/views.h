// Uses what was parsed as the commands and the viewer do, since a value that a parser lets through
// may do its harm only there.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "catalog/discovery.h"
#include "catalog/tables.h"
#include "trace/trace.h"

namespace fleetprof::test {

// A host for each of `profiles`. The next call with that `name` replaces its files.
Session WriteSession(std::span<const std::string> profiles, std::string_view name = "session");

// Each is true if it met no error.
bool ViewArguments(const Trace& trace);
bool ViewSelectedTables(const Session& session, std::span<const TableDefinition> definitions,
                        const Selection& selection);
bool ViewReport(const Session& session);
bool ViewTables(const Session& session);
bool ViewTimeline(const Session& session);
bool ViewDiff(const Session& session);
bool ViewExport(const Session& session);

inline constexpr std::array kViews = {ViewReport, ViewTables, ViewTimeline, ViewDiff, ViewExport};

}  // namespace fleetprof::test
