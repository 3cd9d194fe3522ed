#include "capture/store_reply.h"

#include <fmt/core.h>

#include <functional>

#include "base/text.h"
#include "capture/client/failure.h"
#include "capture/rescue.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

TraceFacts FactsIn(const ByteSource& trace) {
  return ReadTraceFacts(trace.size(), std::bind_front(&ByteSource::ReadAt, &trace));
}

absl::Status NothingRan() {
  return HostError(HostFailure::kEmpty,
                   "nothing ran in that process during the window: it was idle, or hung");
}

absl::Status NotStored(const absl::Status& cause, std::string_view fate) {
  return AsHostError(HostFailure::kNotStored,
                     {cause.code(), fmt::format("{}. {}", MessageOf(cause), fate)});
}

std::string KeptUntil(std::string_view command) {
  return fmt::format("The trace is kept; to finish, run: {}", command);
}

std::string MoveCommandLine(const Location& from, const Location& to) {
  const std::string both = ShellQuote(from.text()) + " " + ShellQuote(to.text());
  if (to.scheme() == Location::Scheme::kGcs) return "gcloud storage mv " + both;
  if (to.scheme() == Location::Scheme::kS3) return "aws s3 mv " + both;
  // The session's folder does not outlive a capture that stored nothing.
  return fmt::format("mkdir -p {} && mv -n {}", ShellQuote(to.Parent().text()), both);
}

absl::Status NeverArrived(const Location& written, const Location& file) {
  if (written.InBucket()) {
    return HostError(
        HostFailure::kCannotUpload,
        fmt::format("the server reported success, but nothing is at {}", written.text()));
  }
  return HostError(
      HostFailure::kNotShared,
      fmt::format(
          "the trace did not reach the log directory. It lies on that host at {}: copy it to {}",
          written.text(), file.text()));
}

}  // namespace

absl::StatusOr<StoredTrace> ReplyStorer::Keep(const ProfileReply& reply, const Location& file) {
  if (reply.path_on_server.empty()) {
    if (reply.empty_trace) return NothingRan();
    const MemorySource trace(reply.xspace.parts);
    FP_RETURN_IF_ERROR(WriteOrRescue(trace, file));
    return StoredTrace{trace.size(), FactsIn(trace)};
  }
  FP_ASSIGN_OR_RETURN(const Location written, Location::Parse(reply.path_on_server));
  if (!reply.empty_trace) return Adopt(written, file);
  // TensorFlow writes a file even then.
  StoreFor(written).Remove(written).IgnoreError();
  return NothingRan();
}

std::vector<RankOutcome> ReplyStorer::KeepRanks(const RankTraces& traces, const HostOutcome& host) {
  std::vector<RankOutcome> ranks;
  for (const RankTrace& trace : traces.ranks) {
    RankOutcome& rank =
        ranks.emplace_back(RankOutcome{.name = trace.name, .problem = trace.problem});
    if (trace.json_gz.parts.empty()) continue;
    const Location file =
        host.file.Parent().Child(Claim(trace.name, host.name) + ".pt.trace.json.gz");
    if (absl::Status stored = WriteOrRescue(MemorySource(trace.json_gz.parts), file);
        !stored.ok()) {
      rank.problem = std::move(stored);
      continue;
    }
    rank.file = file;
    rank.bytes = trace.json_gz.size();
  }
  return ranks;
}

std::string ReplyStorer::Claim(const std::string& rank, const std::string& host) {
  const std::lock_guard lock(mutex_);
  return claimed_.insert(rank).second ? rank : fmt::format("{}_{}", host, rank);
}

absl::Status ReplyStorer::WriteOrRescue(const ByteSource& trace, const Location& file) {
  if (sink_) return sink_(std::string(file.Name()), trace);
  const absl::Status stored =
      outage_.UnlessKnown([&] { return StoreFor(file).Write(file, trace, IfExists::kFail); });
  if (stored.ok()) return stored;
  const Location spare = rescue_folder_.Child(file.RelativeTo(log_directory_));
  const absl::Status rescued = StoreFor(spare).Write(spare, trace, IfExists::kFail);
  return NotStored(stored, rescued.ok()
                               ? KeptUntil(CollectCommandLine(rescue_folder_, log_directory_))
                               : "The trace is lost: " + MessageOf(rescued));
}

absl::StatusOr<StoredTrace> ReplyStorer::Adopt(const Location& written, const Location& file) {
  Store& store = StoreFor(written);
  const auto left_there = [&](const absl::Status& cause) {
    return NotStored(cause, KeptUntil(MoveCommandLine(written, file)));
  };
  absl::StatusOr<FileInfo> info;
  const absl::Status found =
      outage_.UnlessKnown([&] { return (info = store.Stat(written)).status(); });
  if (absl::IsNotFound(found)) return NeverArrived(written, file);
  if (!found.ok()) return left_there(found);
  if (info->size == 0) {
    store.Remove(written).IgnoreError();
    return absl::DataLossError(
        "the server wrote a file of 0 bytes, as it does when a trace passes 2 GiB or its disk is "
        "full: capture for a shorter time");
  }
  if (sink_) return Sink(*info, file);
  const auto reader = store.OpenInPlace(*info);
  const StoredTrace trace{info->size, reader.ok() ? FactsIn(**reader) : TraceFacts()};
  if (const absl::Status moved = store.Move(written, file); !moved.ok()) return left_there(moved);
  return trace;
}

absl::StatusOr<StoredTrace> ReplyStorer::Sink(const FileInfo& written, const Location& file) {
  Store& store = StoreFor(written.location);
  FP_ASSIGN_OR_RETURN(const auto reader, store.OpenListed(written));
  const StoredTrace trace{reader->size(), FactsIn(*reader)};
  FP_RETURN_IF_ERROR(sink_(std::string(file.Name()), *reader));
  store.Remove(written.location).IgnoreError();
  return trace;
}

}  // namespace fleetprof
