#include "deploy/kubernetes/pod_log.h"

#include <fmt/core.h>

#include <charconv>

#include "deploy/kubernetes/job_manifests.h"
#include "deploy/kubernetes/pod_state.h"

namespace fleetprof::deploy::kubernetes {

absl::StatusOr<bool> PodLog::Relay(std::chrono::milliseconds wait) {
  const Subprocess call = cluster_.kubectl().Call(
      {"logs", "--follow", pod_, fmt::format("--container={}", kMainContainer)});
  if (stream_ == nullptr) {
    FP_ASSIGN_OR_RETURN(stream_, cluster_.kubectl().Start(call));
    lines_read_ = 0;
  }
  FP_ASSIGN_OR_RETURN(const bool ended, stream_->Poll(wait));
  std::string& text = stream_->result().out;
  size_t start = 0;
  for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    if (++lines_read_ <= lines_relayed_) continue;
    ++lines_relayed_;
    Take(std::string_view(text).substr(start, end - start));
  }
  text.erase(0, start);
  if (!ended) return false;
  const std::unique_ptr<ChildProcess> stream = std::move(stream_);
  if (stream->result().exit_status != 0) return ToolError(call, stream->result());
  return true;
}

void PodLog::Take(std::string_view line) {
  if (line.starts_with(kResultMark)) {
    console_.print_result(line.substr(kResultMark.size()));
  } else if (line.starts_with(kExitMark)) {
    std::from_chars(line.data() + kExitMark.size(), line.data() + line.size(),
                    exit_status_.emplace(1));
  } else {
    tells_of_refusal_ |= TellsOfRefusal(line);
    cluster_.Note(line);
  }
}

}  // namespace fleetprof::deploy::kubernetes
