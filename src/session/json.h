// The JSON forms that the commands and the HTTP API share. Their keys are public.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "session/discovery/discovery.h"
#include "session/report.h"

namespace fleetprof {

using Json = nlohmann::ordered_json;

Json ToJson(const std::vector<Problem>& problems);

// To the picosecond; null for no value.
Json MillisecondsJson(std::optional<double> milliseconds);

// Null for empty text.
Json TextJson(std::string_view text);

Json NumberJson(std::optional<double> number);
Json BreakdownJson(const std::optional<MeanBreakdown>& breakdown);
Json FindingJson(const Finding& finding);

// Bytes that are not UTF-8 are replaced. `indent` is -1 for one line.
std::string Dump(const Json& json, int indent = -1);

std::string SessionsJson(const std::vector<ListedSession>& sessions, int indent = -1);
// With a `limit`, its long lists keep that many rows, and "left_out" counts the others.
Json ReportObject(const Report& report, const ModelWork& work, std::optional<size_t> limit = {});
std::string ReportJson(const Report& report, int indent = -1, const ModelWork& work = {},
                       std::optional<size_t> limit = {});

}  // namespace fleetprof
