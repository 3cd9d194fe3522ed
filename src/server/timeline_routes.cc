#include "server/routes.h"
#include "server/timeline_replies.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> GetTracks(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session* session, call.FindSession());
  return JsonResponse(TracksReply(*call.catalog().OpenTimeline(*session), session->Version()));
}

absl::StatusOr<Response> GetSlices(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session* session, call.FindSessionAtVersion());
  FP_ASSIGN_OR_RETURN(std::string json,
                      SlicesReply(*call.catalog().TimelineOf(*session), call.query()));
  return JsonResponse(std::move(json));
}

absl::StatusOr<Response> GetEvent(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session* session, call.FindSessionAtVersion());
  FP_ASSIGN_OR_RETURN(std::string json,
                      EventReply(*call.catalog().TimelineOf(*session), call.query()));
  return JsonResponse(std::move(json));
}

}  // namespace

Routes TimelineRoutes() {
  return {{.path = "/api/timeline/tracks", .handler = GetTracks, .slow = true},
          {.path = "/api/timeline/slices", .handler = GetSlices},
          {.path = "/api/timeline/event", .handler = GetEvent}};
}

}  // namespace fleetprof
