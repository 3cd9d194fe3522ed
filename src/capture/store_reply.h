// From a server's reply to a file in the session's folder.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/status.h"
#include "capture/capture.h"
#include "capture/client/trace_facts.h"
#include "capture/outage.h"
#include "fleetprof/profile_reply.h"
#include "store/store.h"

namespace fleetprof {

struct StoredTrace {
  uint64_t bytes = 0;
  TraceFacts facts;
};

// Thread-safe.
class ReplyStorer {
 public:
  ReplyStorer(Location log_directory, Location rescue_folder)
      : log_directory_(std::move(log_directory)), rescue_folder_(std::move(rescue_folder)) {}
  // Gives each trace to `sink`, and makes no file.
  explicit ReplyStorer(TraceSink sink) : sink_(std::move(sink)) {}

  // Makes `file`, in the log directory, hold the trace that `reply` carries or that its server
  // wrote. An empty trace is an error and leaves nothing behind. No other
  // trace is dropped unless the error says so: one that cannot be stored is kept in the rescue
  // folder, or where the server put it, and the message ends in the command that brings it in.
  // FailureOf classifies the errors.
  absl::StatusOr<StoredTrace> Keep(const ProfileReply& reply, const Location& file);

  // The same for each rank, whose file goes beside `host`'s. If another host has taken a rank's
  // name, as one of another job would, this host's name is put before it.
  std::vector<RankOutcome> KeepRanks(const RankTraces& traces, const HostOutcome& host);

 private:
  std::string Claim(const std::string& rank, const std::string& host);
  absl::Status WriteOrRescue(const ByteSource& trace, const Location& file);
  absl::StatusOr<StoredTrace> Adopt(const Location& written, const Location& file);
  absl::StatusOr<StoredTrace> Sink(const FileInfo& written, const Location& file);

  const Location log_directory_;
  const Location rescue_folder_;
  const TraceSink sink_;
  Outage outage_;
  std::mutex mutex_;
  std::set<std::string> claimed_;  // The names of ranks.
};

}  // namespace fleetprof
