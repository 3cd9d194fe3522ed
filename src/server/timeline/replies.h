// The bodies of the /api/timeline routes, which docs/api/timeline.md describes.
#pragma once

#include <string>

#include "server/http/http.h"
#include "timeline/timeline.h"

namespace fleetprof {

// layout_replies.cc
std::string TracksReply(const Timeline& timeline, const std::string& version);
absl::StatusOr<std::string> DerivedReply(const Timeline& timeline, const Query& query);

// range_replies.cc
absl::StatusOr<std::string> SlicesReply(const Timeline& timeline, const Query& query);
absl::StatusOr<std::string> TotalsReply(const Timeline& timeline, const Query& query);

// event_replies.cc
absl::StatusOr<std::string> PickReply(const Timeline& timeline, const Query& query);
absl::StatusOr<std::string> EventReply(const Timeline& timeline, const Query& query);
absl::StatusOr<std::string> RelatedReply(const Timeline& timeline, const Query& query);
absl::StatusOr<std::string> SearchReply(const Timeline& timeline, const Query& query);
absl::StatusOr<std::string> MatchReply(const Timeline& timeline, const Query& query);

// How many parts the session has in a histogram over time.
inline constexpr uint32_t kHistogramBins = 512;

}  // namespace fleetprof
