// A host's summary in stored form. The host's name is not a part of it, since that depends on the
// session.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/host/host_summary.h"
#include "session/stored/derived_files.h"

namespace fleetprof::stored {

std::string EncodeSummary(const HostSummary& summary);
// Nothing unless its lists fit together as the analyses expect.
std::optional<HostSummary> DecodeSummary(std::string_view bytes);

// One that a bucket's index gives is copied to the cache.
std::optional<HostSummary> FindSummary(DerivedFiles& derived_files, const HostFile& host);
void KeepSummary(const HostFile& host, const HostSummary& summary);

}  // namespace fleetprof::stored
