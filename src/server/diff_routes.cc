#include <nlohmann/json.hpp>

#include "server/routes.h"
#include "session/diff.h"
#include "session/json.h"

namespace fleetprof {
namespace {

// A row of `ops` describes only B's op, and A's may lie in another program or on another line.
Json OriginJson(const OpSignature* op) {
  if (op == nullptr) return nullptr;
  return {{"program", TextJson(op->program)},
          {"framework_op", TextJson(op->framework_op)},
          {"source", TextJson(op->source)}};
}

absl::StatusOr<Response> GetDiff(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session first, call.FindSession("a"));
  FP_ASSIGN_OR_RETURN(const Session second, call.FindSession("b"));
  const std::shared_ptr<const DiffSide> a = first.diff_side();
  const std::shared_ptr<const DiffSide> b = second.diff_side();
  const absl::StatusOr<Comparison> comparison = CompareSessions(*a, *b);
  if (!comparison.ok()) return ErrorResponse(422, MessageOf(comparison.status()));
  Json reply = Json::parse(DiffJson(*a, *b, *comparison, {.for_viewer = true}));
  Json& origins = reply["a_origins"] = Json::array();
  for (const OpChange& op : comparison->ops) origins.push_back(OriginJson(op.a));
  return JsonResponse(Dump(reply));
}

}  // namespace

Routes DiffRoutes() { return {{.path = "/api/diff", .handler = GetDiff, .slow = true}}; }

}  // namespace fleetprof
