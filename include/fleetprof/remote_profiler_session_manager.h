// One capture from many profiler servers at the same instant.
#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fleetprof/profile_options.h"
#include "fleetprof/profile_reply.h"

namespace fleetprof {

struct SessionManagerOptions {
  // At least one. An address that is repeated counts once.
  std::vector<std::string> addresses;
  ProfileOptions profile;
  // The length of the window. Zero is unbounded: it lasts until Stop.
  std::chrono::milliseconds duration{2000};
  // From the opening of the window to the deadline for all replies; a trace that is not handed
  // over by then is lost. At least `duration`. Zero is unbounded, as it must be if `duration` is.
  // The time that a host spends waiting for `reply_memory` is added to its deadline.
  std::chrono::milliseconds max_session_duration{0};
  // The least time from Create to the window. It is spent here, so servers stay free meanwhile.
  std::chrono::milliseconds delay{0};
  // The window opens without the hosts that have not answered, once none has for this long.
  std::chrono::milliseconds connect_timeout{5000};
  // As in ProfileRequest. Each host is given a file name of its own.
  std::string session_id;
  std::string repository_root = kDefaultRepositoryRoot;
  // For use with Next. While the replies that have not been freed take about this many bytes, and
  // there are at least four, the other traces wait on their servers. Zero is no limit, and
  // WaitForCompletion lifts it.
  uint64_t reply_memory = 0;
};

struct HostResult {
  std::string address;  // As in the options, before it was resolved.
  absl::StatusOr<ProfileReply> reply;
};

// Turns an address of the options into the "host:port" to dial. An error fails only that host.
using AddressResolver = std::function<absl::StatusOr<std::string>(const std::string& address)>;

// Connects to all hosts, then gives those that answered one session id, one start time and one
// deadline. Every host gets exactly one result, whatever happens to the others. It uses one thread
// and the shared network thread, however many hosts there are. Thread-safe.
//
// The hosts' clocks need not agree with this machine's. Each is read first, by a window of 1 ms
// with every tracer off, and the start time is sent by that clock. A server whose clock cannot be
// read, such as TensorFlow's, is sent its request at the start time instead. The window opens as
// late as the slowest server asks for, which for `fleetprof run` is some seconds. A host that is
// busy is given a few seconds to come free, which it does if `fleetprof watch` has it.
class RemoteProfilerSessionManager {
 public:
  // Calls `resolver`, if any, once for each address, starts the capture, and returns without
  // waiting for the network. INVALID_ARGUMENT if the options break a rule stated above.
  static absl::StatusOr<std::unique_ptr<RemoteProfilerSessionManager>> Create(
      SessionManagerOptions options, const AddressResolver& resolver = {});

  // Cancels what is still running, without waiting for the window.
  virtual ~RemoteProfilerSessionManager() = default;

  // Blocks until every host has a result, and returns those not yet taken, in the options' order.
  virtual std::vector<HostResult> WaitForCompletion() = 0;

  // Takes results one at a time as they arrive, so that each trace can be stored and freed.
  // Nothing if none comes within `patience`, or if all have been taken.
  virtual std::optional<HostResult> Next(std::chrono::milliseconds patience) = 0;

  // Ends the window now and keeps the data; hosts that have not replied after `handover` time out.
  // Before the hosts have been told to start, it is the same as Cancel. Does not wait.
  virtual void Stop(std::chrono::milliseconds handover) = 0;

  // Whether Stop leaves a window open. Plain PyTorch records to its end once it has begun.
  virtual bool OutlastsStop() const = 0;

  // Fails every host that has not replied with CANCELLED; their traces are lost. Does not wait.
  virtual void Cancel() = 0;

  // When the window opens, by this machine's clock. Nothing until the hosts have been told.
  virtual std::optional<std::chrono::system_clock::time_point> start_time() const = 0;
};

}  // namespace fleetprof
