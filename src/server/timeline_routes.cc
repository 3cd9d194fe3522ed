#include "server/routes.h"
#include "server/timeline/replies.h"

namespace fleetprof {
namespace {

using Reply = absl::StatusOr<std::string> (*)(const Timeline&, const Query&);

absl::StatusOr<Response> GetTracks(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  return JsonResponse(TracksReply(*session.timeline(), session.version()));
}

// A route whose track ids are those of one version of the session.
Route AtVersion(std::string path, Reply reply, bool slow) {
  const auto handler = [reply](Call& call) -> absl::StatusOr<Response> {
    FP_ASSIGN_OR_RETURN(const Session session, call.FindSessionAtVersion());
    try {
      FP_ASSIGN_OR_RETURN(std::string body, reply(*session.timeline(), call.query()));
      return JsonResponse(std::move(body));
    } catch (const ReadFailure& failure) {
      return failure.status;
    }
  };
  return {.path = std::move(path), .handler = handler, .slow = slow};
}

Route Quick(std::string path, Reply reply) { return AtVersion(std::move(path), reply, false); }
Route Slow(std::string path, Reply reply) { return AtVersion(std::move(path), reply, true); }

}  // namespace

Routes TimelineRoutes() {
  return {{.path = "/api/timeline/tracks", .handler = GetTracks, .slow = true},
          Slow("/api/timeline/derived", DerivedReply),
          Quick("/api/timeline/slices", SlicesReply),
          Quick("/api/timeline/pick", PickReply),
          Quick("/api/timeline/event", EventReply),
          Slow("/api/timeline/related", RelatedReply),
          Slow("/api/timeline/search", SearchReply),
          Slow("/api/timeline/match", MatchReply),
          Slow("/api/timeline/totals", TotalsReply)};
}

}  // namespace fleetprof
