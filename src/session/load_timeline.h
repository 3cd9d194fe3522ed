#pragma once

#include <map>
#include <string>

#include "base/background_queue.h"
#include "session/discovery/listing.h"
#include "timeline/timeline.h"

namespace fleetprof {

// Hosts that it decodes stay in memory as far as a fifth of the limit allows, and `background`,
// which must outlive the timeline, then store them. The others go to the disk cache at once.
Timeline MakeTimeline(const ListedSession& session, BackgroundQueue* background = nullptr);

// Of only the hosts that `clocks` names, each placed by its clock there. No other file is read.
Timeline MakeTimelineOfSome(ListedSession session, const std::map<std::string, HostClock>& clocks);

// For queries: every host's profile, with no tracks and no index.
Timeline MakeBareTimeline(const ListedSession& session);

}  // namespace fleetprof
