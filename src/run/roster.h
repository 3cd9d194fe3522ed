// The processes that poll for settings, and the thread that answers them.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/process.h"
#include "run/daemon_socket.h"
#include "run/datagram.h"
#include "run/ranks.h"

namespace fleetprof::run {

struct Poller {
  ProcessIdentity identity;
  TorchProcess process;  // Without its role, which changes as it starts up.
  std::string socket;
  Clock::time_point last_poll;
  bool is_free = true;  // At that poll.
  // What it will be told at its next poll, if it is free and that is before `offer_ends`.
  std::string offer;
  Clock::time_point offer_ends;
  bool took_offer = false;
};

// Thread-safe. Processes are known by their ids on this machine.
class Roster {
 public:
  // Answers polls until it is destroyed. The sockets that ended processes leave in `folder` go.
  Roster(const DaemonSocket& socket, std::string folder);

  // Those that are running.
  std::vector<Poller> Pollers();

  // The latest about `poller`, or nothing once it has ended.
  std::optional<Poller> Refreshed(const Poller& poller);

  // Takes the place of any earlier offer.
  void Offer(const Poller& poller, std::string settings, Clock::time_point ends);
  // Ends the offers that have not been taken.
  void WithdrawOffers();

 private:
  void Serve(const std::stop_token& stop);
  void Answer(const Datagram& datagram, const KinetoMessage& message);
  bool ReplyInTime(const Datagram& datagram, std::string_view reply);
  void Enrol(const Datagram& datagram, const KinetoMessage& poll);
  void ForgetEnded();

  const DaemonSocket& socket_;
  const std::string folder_;
  std::set<std::string> holding_a_reply_;  // Sockets. Only the thread uses it.
  std::mutex mutex_;
  std::map<pid_t, Poller> pollers_;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace fleetprof::run
