#pragma once

#include <string>

#include "analysis/job/summary.h"

namespace fleetprof {

// The one sentence that a report opens with. `unread_files` are those missing from the summary.
std::string Headline(const Summary& summary, size_t unread_files);

}  // namespace fleetprof
