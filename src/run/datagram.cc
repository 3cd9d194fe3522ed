#include "run/datagram.h"

#include <array>
#include <cstring>

#include "base/bytes_of.h"

namespace fleetprof::run {
namespace {

constexpr std::string_view kPollType = "req";
constexpr std::string_view kGpuContextType = "ctxt";

struct DatagramHeader {
  uint64_t size;
  std::array<char, 32> type;
};

struct PollHeader {
  int32_t accepts;  // One bit for each kind of profiler that is free.
  int32_t pid_count;
  int64_t job;
};

constexpr int32_t kActivityProfiler = 2;

// Takes a T from the front of `bytes`, if they hold one.
template <typename T>
bool Take(std::string_view& bytes, T& out) {
  if (bytes.size() < sizeof out) return false;
  std::memcpy(&out, bytes.data(), sizeof out);
  bytes.remove_prefix(sizeof out);
  return true;
}

std::string Framed(std::string_view type, std::string_view payload) {
  DatagramHeader header{.size = payload.size(), .type = {}};
  type.copy(header.type.data(), type.size());
  return std::string(BytesOf(header)).append(payload);
}

}  // namespace

absl::StatusOr<KinetoMessage> ParseDatagram(std::string_view datagram) {
  DatagramHeader header{};
  if (!Take(datagram, header) || header.size != datagram.size()) {
    return absl::InvalidArgumentError("the datagram is not of the size that it states");
  }
  const std::string_view type(header.type.data(), strnlen(header.type.data(), header.type.size()));
  if (type == kGpuContextType) return KinetoMessage{KinetoMessage::Type::kGpuContext};
  if (type != kPollType) return absl::InvalidArgumentError("the datagram's type is unknown");

  PollHeader poll{};
  if (!Take(datagram, poll) || poll.pid_count < 1 ||
      datagram.size() != poll.pid_count * sizeof(int32_t)) {
    return absl::InvalidArgumentError("the poll does not hold the process ids that it counts");
  }
  KinetoMessage message{KinetoMessage::Type::kPoll, (poll.accepts & kActivityProfiler) != 0};
  for (int32_t pid = 0; Take(datagram, pid);) message.pids.push_back(pid);
  return message;
}

std::string PollReply(std::string_view settings) { return Framed(kPollType, settings); }

std::string GpuContextReply() {
  // How many processes use that GPU. It only limits a profiler of counters that is never started.
  constexpr int32_t kUsers = 1;
  return Framed(kGpuContextType, BytesOf(kUsers));
}

}  // namespace fleetprof::run
