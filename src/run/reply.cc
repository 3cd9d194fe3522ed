#include "run/reply.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace fleetprof::run {

tracer::ServerCall::Parts EncodeReply(std::vector<RecordedRank> ranks, Clock::time_point start,
                                      Clock::time_point stop, std::chrono::milliseconds notice,
                                      uint64_t room) {
  proto::ProfileResponse response;
  proto::RankReport& report = *response.mutable_rank_report();
  report.set_start_ns(std::chrono::nanoseconds(start.time_since_epoch()).count());
  report.set_stop_ns(std::chrono::nanoseconds(stop.time_since_epoch()).count());
  report.set_notice_ms(notice.count());
  const auto is_idle = [](const RecordedRank& rank) { return rank.trace.is_idle; };
  response.set_empty_trace(!ranks.empty() && std::ranges::all_of(ranks, is_idle));

  tracer::ServerCall::Parts parts;
  for (auto& [rank, trace, ended] : ranks) {
    if (trace.size() > room) {
      rank.set_outcome(proto::RankReport::FAULTY);
      rank.set_problem(fmt::format(
          "its trace of {} does not fit in the machine's one reply: capture for a shorter time",
          FormatBytes(trace.size())));
      trace.gzip.clear();
    }
    room -= trace.size();
    *report.add_ranks() = rank;
    parts.push_back(
        tracer::FieldHead(proto::ProfileResponse::kRankTracesFieldNumber, trace.size()));
    parts.insert(parts.end(), trace.gzip.begin(), trace.gzip.end());
  }
  parts.push_back(std::make_shared<const std::string>(response.SerializeAsString()));
  return parts;
}

}  // namespace fleetprof::run
