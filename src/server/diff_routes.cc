#include "server/routes.h"
#include "session/diff.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> GetDiff(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session first, call.FindSession("a"));
  FP_ASSIGN_OR_RETURN(const Session second, call.FindSession("b"));
  const std::shared_ptr<const DiffSide> a = first.diff_side();
  const std::shared_ptr<const DiffSide> b = second.diff_side();
  const absl::StatusOr<Comparison> comparison = CompareSessions(*a, *b);
  if (!comparison.ok()) return ErrorResponse(422, MessageOf(comparison.status()));
  return JsonResponse(DiffJson(*a, *b, *comparison, {.for_viewer = true}));
}

}  // namespace

Routes DiffRoutes() { return {{.path = "/api/diff", .handler = GetDiff, .slow = true}}; }

}  // namespace fleetprof
