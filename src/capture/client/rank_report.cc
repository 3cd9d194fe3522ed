#include "capture/client/rank_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "capture/client/address.h"
#include "capture/client/failure.h"
#include "capture/client/trace_facts.h"
#include "proto/profiler_service.pb.h"

namespace fleetprof {
namespace {

absl::Status ProblemOf(const proto::RankReport::Rank& rank, bool has_trace) {
  const std::string problem = ToValidUtf8(rank.problem());
  switch (rank.outcome()) {
    case proto::RankReport::WHOLE:
      return has_trace ? absl::OkStatus() : HostError(HostFailure::kOther, "no trace was sent");
    case proto::RankReport::BUSY:
      return HostError(HostFailure::kBusy, problem);
    case proto::RankReport::IDLE:
      return HostError(HostFailure::kEmpty, problem);
    default:
      return HostError(has_trace ? HostFailure::kIncomplete : HostFailure::kOther, problem);
  }
}

}  // namespace

absl::StatusOr<RankTraces> DecodeRankReport(const std::string& report,
                                            std::span<const SharedBytes> traces) {
  proto::RankReport parsed;
  const bool whole = parsed.ParseFromString(report) && parsed.ranks_size() == std::ssize(traces);
  const std::optional<RecordedWindow> window = WindowBetween(parsed.start_ns(), parsed.stop_ns());
  if (!whole || !window) return absl::DataLossError("its list of ranks is damaged");

  std::vector<std::string> labels;
  for (const proto::RankReport::Rank& rank : parsed.ranks()) {
    labels.push_back(rank.number() < 0 ? rank.process() : fmt::format("rank{}", rank.number()));
  }
  // One server's fault must not put off the window of all for good.
  constexpr std::chrono::milliseconds kLongestNotice = std::chrono::minutes(2);
  RankTraces decoded{
      .start = window->start,
      .stop = window->stop,
      .notice = std::min(std::chrono::milliseconds(parsed.notice_ms()), kLongestNotice)};
  for (int i = 0; std::string & name : ToDistinctFileNames(labels)) {
    const SharedBytes& trace = traces[i];
    decoded.ranks.push_back(
        {std::move(name), trace, ProblemOf(parsed.ranks(i++), !trace.parts.empty())});
  }
  return decoded;
}

SharedBytes TraceBytesOf(const ProfileReply& reply) {
  if (!reply.pytorch) return reply.xspace;
  SharedBytes all;
  for (const RankTrace& rank : reply.pytorch->ranks) {
    all.parts.insert(all.parts.end(), rank.json_gz.parts.begin(), rank.json_gz.parts.end());
    all.owner = rank.json_gz.owner;  // The one message holds them all.
  }
  return all;
}

}  // namespace fleetprof
