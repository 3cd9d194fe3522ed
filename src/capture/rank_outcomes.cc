#include "capture/rank_outcomes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "capture/client/failure.h"

namespace fleetprof {
namespace {

bool WasNotStored(const RankOutcome& rank) {
  return FailureOf(rank.problem) == HostFailure::kNotStored;
}

// "rank1, rank2: ...; rank5: ...". Empty if all is well.
std::string ProblemsOf(std::span<const RankOutcome> ranks) {
  // A trace that was not stored comes last, so that the message ends in the command for it.
  std::map<std::pair<bool, std::string>, std::vector<std::string_view>> names;
  for (const RankOutcome& rank : ranks) {
    if (!rank.problem.ok())
      names[{WasNotStored(rank), MessageOf(rank.problem)}].push_back(rank.name);
  }
  std::vector<std::string> clauses;
  for (const auto& [problem, sharing] : names) {
    clauses.push_back(fmt::format("{}: {}", fmt::join(sharing, ", "), problem.second));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

HostFailure CommonFailure(std::span<const RankOutcome> ranks) {
  if (std::ranges::any_of(ranks, WasNotStored)) return HostFailure::kNotStored;
  const HostFailure first = FailureOf(ranks.front().problem);
  const auto is_alike = [&](const RankOutcome& rank) { return FailureOf(rank.problem) == first; };
  return std::ranges::all_of(ranks, is_alike) ? first : HostFailure::kOther;
}

}  // namespace

absl::StatusOr<uint64_t> StoredBytesOf(std::span<const RankOutcome> ranks) {
  if (ranks.empty()) {
    return HostError(HostFailure::kNotRunning,
                     "fleetprof run answers, but no rank of its job has imported PyTorch");
  }
  uint64_t bytes = 0;
  for (const RankOutcome& rank : ranks) bytes += rank.bytes;
  if (bytes == 0) return HostError(CommonFailure(ranks), ProblemsOf(ranks));
  return bytes;
}

absl::Status ShortfallOf(std::span<const RankOutcome> ranks) {
  const std::string problems = ProblemsOf(ranks);
  return problems.empty() ? absl::OkStatus() : HostError(HostFailure::kIncomplete, problems);
}

}  // namespace fleetprof
