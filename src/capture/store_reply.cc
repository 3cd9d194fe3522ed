#include "capture/store_reply.h"

#include <fmt/core.h>

#include "base/text.h"
#include "capture/failure.h"
#include "store/store.h"

namespace fleetprof {
namespace {

absl::Status NothingRan() {
  return HostError(HostFailure::kEmpty, "nothing ran in that process during the window");
}

absl::Status NotStored(const absl::Status& cause, std::string_view fate) {
  return AsHostError(HostFailure::kNotStored,
                     {cause.code(), fmt::format("{}. {}", MessageOf(cause), fate)});
}

// The session's folder does not outlive a capture that stored nothing, hence the mkdir.
std::string KeptAt(const Location& kept, const Location& file) {
  return fmt::format("The trace is kept; to finish, run: mkdir -p {} && mv -n {} {}",
                     ShellQuote(file.Parent().text()), ShellQuote(kept.text()),
                     ShellQuote(file.text()));
}

absl::StatusOr<uint64_t> StoreSentTrace(const SharedBytes& trace, const Location& file,
                                        const Location& rescue_folder) {
  const absl::Status stored = StoreFor(file).Create(file, trace.parts);
  if (stored.ok()) return trace.size();
  const Location spare = rescue_folder.Child(file.Name());
  const absl::Status rescued = StoreFor(spare).Create(spare, trace.parts);
  return NotStored(stored,
                   rescued.ok() ? KeptAt(spare, file) : "The trace is lost: " + MessageOf(rescued));
}

absl::StatusOr<uint64_t> AdoptWrittenTrace(const Location& written, const Location& file) {
  Store& store = StoreFor(written);
  const absl::StatusOr<FileInfo> info = store.Stat(written);
  if (absl::IsNotFound(info.status())) {
    return HostError(
        HostFailure::kNotShared,
        fmt::format(
            "the trace did not reach the log directory. It lies on that host at {}: copy it to {}",
            written.text(), file.text()));
  }
  if (!info.ok()) return NotStored(info.status(), KeptAt(written, file));
  if (info->size == 0) {
    store.Remove(written).IgnoreError();
    return absl::DataLossError(
        "the server wrote a file of 0 bytes, as it does when a trace passes 2 GiB or its disk is "
        "full: capture for a shorter time");
  }
  if (const absl::Status moved = store.Move(written, file); !moved.ok()) {
    return NotStored(moved, KeptAt(written, file));
  }
  return info->size;
}

}  // namespace

absl::StatusOr<uint64_t> StoreReply(const ProfileReply& reply, const Location& file,
                                    const Location& rescue_folder) {
  if (reply.path_on_server.empty()) {
    if (reply.empty_trace) return NothingRan();
    return StoreSentTrace(reply.xspace, file, rescue_folder);
  }
  FP_ASSIGN_OR_RETURN(const Location written, Location::Parse(reply.path_on_server));
  if (!reply.empty_trace) return AdoptWrittenTrace(written, file);
  // TensorFlow writes a file even then.
  StoreFor(written).Remove(written).IgnoreError();
  return NothingRan();
}

}  // namespace fleetprof
