// The rows that a timeline shows beside those that a file stores.
#pragma once

#include <optional>
#include <vector>

#include "analysis/host/launch_queues.h"
#include "model/steps.h"
#include "timeline/derived/origins.h"
#include "timeline/derived/spans.h"

namespace fleetprof {

// In the order of display.
enum class RowKind : uint8_t { kSteps, kModules, kOps, kFrameworkOps, kScopes, kSource, kGaps };

// "steps", "framework_ops" and so on, as in JSON.
std::string_view NameOf(RowKind kind);

// What a device's line holds, if it is one that could also be derived.
std::optional<RowKind> KindOfStoredRow(const Plane& plane, const Track& track);

struct DerivedRow {
  RowKind kind;
  size_t plane;
  Spans spans;
};

// A span for each step of any kind that takes turns. Nothing if there are none, or a device stores
// the same.
std::optional<DerivedRow> DeriveSteps(const Trace& trace, const HostSteps& steps);

// A span for each gap of the device beyond the overhead of a launch, named for its cause. Nothing
// if it has none.
std::optional<DerivedRow> DeriveGaps(const DeviceQueues& device);

// For each unit, the rows that have spans and that its plane does not store, by plane. Each copies
// its names, so this fails if those pass the ExpansionLimit of the file.
absl::StatusOr<std::vector<DerivedRow>> DeriveOpRows(const HostModel& model, const HostSteps& steps,
                                                     const OpOrigins& origins);

// The scopes that a framework op lies in, as prefixes of its name: "a" and "a/b" for "a/b/c".
std::vector<std::string_view> ScopesOf(std::string_view framework_op);
// The last part of a scope, given the scope around it, which may be empty.
std::string_view OwnName(std::string_view scope, std::string_view outer);

}  // namespace fleetprof
