#include "capture/client/failure.h"

#include <absl/strings/cord.h>

#include <algorithm>
#include <array>

namespace fleetprof {
namespace {

using Code = absl::StatusCode;

constexpr const char* kPayloadKey = "fleetprof/host_failure";

struct Description {
  HostFailure failure;
  Code code;
  std::string_view name;
  std::string_view remedy;
  std::string_view remedy_in_form{};  // If `remedy` names a flag, and the viewer can meet it.
};

constexpr auto kDescriptions = std::to_array<Description>({
    {HostFailure::kOther, Code::kUnknown, "error", "The workload's own log may say more."},
    {HostFailure::kUnknownName, Code::kUnavailable, "unknown name",
     "Check the spelling, or give the host's IP address."},
    {HostFailure::kRefused, Code::kUnavailable, "refused",
     "Check the port, and that the workload calls jax.profiler.start_server(PORT), "
     "tf.profiler.experimental.server.start(PORT) or torch_xla.debug.profiler.start_server(PORT). "
     "Start plain PyTorch with fleetprof run, which other machines reach only with --listen."},
    {HostFailure::kUnreachable, Code::kUnavailable, "unreachable",
     "Check that the process is running, that this is its profiler's port, and that no firewall "
     "blocks it. Proxies are not used. On a slow network, raise --connect-timeout.",
     "Check that the process is running, that this is its profiler's port, and that no firewall "
     "blocks it from the viewer's machine. Proxies are not used."},
    {HostFailure::kNotAProfiler, Code::kUnimplemented, "not a profiler",
     "Give the port of the profiler server, not that of the coordinator or the model server."},
    {HostFailure::kBusy, Code::kFailedPrecondition, "busy",
     "Wait for it to end. It may be the workload's own trace, or this capture, if two addresses "
     "lead to one process."},
    {HostFailure::kDied, Code::kAborted, "died mid-capture",
     "Look in the workload's log. If it ran out of memory, capture for a shorter time."},
    {HostFailure::kCannotWrite, Code::kPermissionDenied, "cannot write",
     "This server writes its own trace, as TensorFlow does. Use a log directory that it may write "
     "to, with the same path there and here."},
    {HostFailure::kCannotUpload, Code::kPermissionDenied, "cannot upload",
     "This server writes its own trace, as TensorFlow does, under its own identity and not yours. "
     "Let that identity create objects in the bucket, and check that the host can reach it. On "
     "Compute Engine its access scopes must allow writing too."},
    {HostFailure::kNoBucketSupport, Code::kUnimplemented, "no bucket support",
     "This server writes its own trace, as TensorFlow does. Import tensorflow_io in the workload, "
     "or capture to a folder that it can write to and ship that with fleetprof collect."},
    {HostFailure::kTimedOut, Code::kDeadlineExceeded, "timed out",
     "A large trace can take minutes to hand over: raise --timeout or shorten --duration. "
     "Otherwise the process is hung.",
     "A large trace can take minutes to hand over: shorten Duration. Otherwise the process is "
     "hung."},
    {HostFailure::kCancelled, Code::kCancelled, "cancelled", ""},
    {HostFailure::kEmpty, Code::kNotFound, "empty trace",
     "Capture while it works: send it requests, or raise --duration or --retries.",
     "Capture while it works: send it requests, or raise Duration or Retries."},
    {HostFailure::kNotShared, Code::kNotFound, "left on the host",
     "This server writes its own trace, as TensorFlow does. Next time, use a log directory that "
     "has the same path there and here."},
    {HostFailure::kNotStored, Code::kUnknown, "not stored",
     "First make sure that the log directory can be written: fleetprof doctor checks it."},
    {HostFailure::kNoSuchHost, Code::kNotFound, "not found", ""},
    {HostFailure::kNotRunning, Code::kFailedPrecondition, "not running",
     "Capture once the job runs there."},
    {HostFailure::kNoTunnel, Code::kUnavailable, "no tunnel",
     "A VM needs SSH access, with --tunnel-through-iap or --internal-ip if it has no public "
     "address. A pod needs permission to create pods/portforward. -v shows each call."},
    {HostFailure::kNotFetched, Code::kUnavailable, "not fetched",
     "This server writes its own trace, as TensorFlow and PyTorch/XLA do. Fetching it takes SSH "
     "access to a VM, "
     "or pods/exec and a shell in a pod's --container. If the workload has its own /tmp on a VM, "
     "give a mounted folder as --host-directory."},
    {HostFailure::kTracerFailed, Code::kInternal, "tracer failed",
     "A GPU's tracer does not start beside another tool that uses CUPTI, such as Nsight, or with "
     "an --option that it does not know. --device-tracer-level 0 captures the host alone.",
     "A GPU's tracer does not start beside another tool that uses CUPTI, such as Nsight. Set "
     "Device tracer to Off to capture the host alone."},
    {HostFailure::kIncomplete, Code::kDataLoss, "incomplete",
     "What was recorded is stored. If events were dropped, shorten --duration; otherwise the "
     "workload's log may say more.",
     "What was recorded is stored. If events were dropped, shorten Duration; otherwise the "
     "workload's log may say more."},
});

const Description& Describe(HostFailure failure) {
  return *std::ranges::find(kDescriptions, failure, &Description::failure);
}

}  // namespace

absl::Status HostError(HostFailure failure, const std::string& message) {
  return AsHostError(failure, {Describe(failure).code, message});
}

absl::Status AsHostError(HostFailure failure, absl::Status status) {
  // From a view: Clang and GCC, which built Abseil, name the constructor from a string differently.
  const std::string_view name = NameOf(failure);
  status.SetPayload(kPayloadKey, absl::Cord(absl::string_view(name.data(), name.size())));
  return status;
}

HostFailure FailureOf(const absl::Status& status) {
  const std::string name(status.GetPayload(kPayloadKey).value_or(absl::Cord()));
  const auto* found = std::ranges::find(kDescriptions, name, &Description::name);
  return found == kDescriptions.end() ? HostFailure::kOther : found->failure;
}

std::string_view NameOf(HostFailure failure) { return Describe(failure).name; }

std::string_view RemedyFor(HostFailure failure, SettingNames names) {
  const Description& described = Describe(failure);
  const bool reworded = names == SettingNames::kFormFields && !described.remedy_in_form.empty();
  return reworded ? described.remedy_in_form : described.remedy;
}

}  // namespace fleetprof
