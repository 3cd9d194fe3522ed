#include "capture/probe_hosts.h"

#include <deque>
#include <latch>

#include "base/open_file_limit.h"
#include "capture/client/profiler_client.h"

namespace fleetprof {

absl::StatusOr<std::vector<absl::Status>> ProbeHosts(std::span<const Address> hosts,
                                                     std::chrono::milliseconds timeout) {
  FP_RETURN_IF_ERROR(AllowConnectionsTo(hosts.size()));
  std::vector<absl::Status> answers(hosts.size());
  std::latch unanswered(std::ssize(hosts));
  std::deque<ProfilerClient> clients;
  for (size_t i = 0; i < hosts.size(); ++i) {
    // Dialling a thousand takes time, which is not theirs.
    const Deadline deadline = Deadline::clock::now() + timeout;
    clients.emplace_back(hosts[i]).Probe(deadline, [&, i](absl::Status answer) {
      answers[i] = std::move(answer);
      unanswered.count_down();
    });
  }
  unanswered.wait();
  return answers;
}

std::vector<absl::StatusOr<ClockOffset>> ReadClocks(std::span<const Address> hosts,
                                                    std::chrono::milliseconds timeout) {
  std::vector<absl::StatusOr<ClockOffset>> clocks(hosts.size());
  std::latch unread(std::ssize(hosts));
  std::deque<ProfilerClient> clients;
  for (size_t i = 0; i < hosts.size(); ++i) {
    const auto record = [&clocks, &unread, i](const absl::StatusOr<ClockReading>& clock) {
      clocks[i] = clock.ok() ? absl::StatusOr<ClockOffset>(clock->offset) : clock.status();
      unread.count_down();
    };
    // Connecting comes first, or its time would count as the host's lead.
    ProfilerClient& client = clients.emplace_back(hosts[i]);
    client.Connect(Deadline::clock::now() + timeout,
                   [&client, record, timeout](const absl::Status& made) {
                     if (!made.ok()) return record(made);
                     client.ReadClock(Deadline::clock::now() + timeout, record);
                   });
  }
  unread.wait();
  return clocks;
}

}  // namespace fleetprof
