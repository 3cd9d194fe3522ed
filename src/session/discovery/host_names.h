#pragma once

#include <string>
#include <vector>

#include "session/discovery/listing.h"

namespace fleetprof {

// The file's name less its suffix.
std::string HostNameOf(const Location& file);

// Gives each host its stated name, or else its file's. Hosts of one name are told apart by the
// folder in which their paths differ, as in r0/node and r1/node.
void NameAndSortHosts(std::vector<HostFile>& files);

// `name` with each run of digits as one "0". The members of a numbered series, such as worker9 and
// worker10, have one pattern.
std::string SeriesPatternOf(std::string_view name);

}  // namespace fleetprof
