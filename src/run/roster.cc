#include "run/roster.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/small_file.h"

namespace fleetprof::run {

using namespace std::chrono_literals;

Roster::Roster(const DaemonSocket& socket, std::string folder)
    : socket_(socket),
      folder_(std::move(folder)),
      thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

std::vector<Poller> Roster::Pollers() {
  std::vector<Poller> running;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [pid, poller] : pollers_) running.push_back(poller);
  }
  std::erase_if(running, [](const Poller& poller) { return !poller.identity.IsRunning(); });
  return running;
}

std::optional<Poller> Roster::Refreshed(const Poller& poller) {
  if (!poller.identity.IsRunning()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto found = pollers_.find(poller.identity.pid);
  if (found == pollers_.end() || found->second.socket != poller.socket) return std::nullopt;
  return found->second;
}

void Roster::Offer(const Poller& poller, std::string settings, Clock::time_point ends) {
  const std::lock_guard lock(mutex_);
  const auto found = pollers_.find(poller.identity.pid);
  if (found == pollers_.end()) return;
  found->second.offer = std::move(settings);
  found->second.offer_ends = ends;
  found->second.took_offer = false;
}

void Roster::WithdrawOffers() {
  const std::lock_guard lock(mutex_);
  for (auto& [pid, poller] : pollers_) poller.offer_ends = {};
}

void Roster::Serve(const std::stop_token& stop) {
  // Data loaders can start new workers for every epoch.
  constexpr auto kTidyInterval = 10s;
  auto tidied = std::chrono::steady_clock::now();
  while (!stop.stop_requested()) {
    if (const std::optional<Datagram> datagram = socket_.Receive(250ms)) {
      if (const auto message = ParseDatagram(datagram->bytes); message.ok()) {
        Answer(*datagram, *message);
      }
    }
    if (std::chrono::steady_clock::now() - tidied < kTidyInterval) continue;
    ForgetEnded();
    tidied = std::chrono::steady_clock::now();
  }
}

void Roster::Answer(const Datagram& datagram, const KinetoMessage& message) {
  if (message.type == KinetoMessage::Type::kGpuContext) {
    ReplyInTime(datagram, GpuContextReply());
    return;
  }
  std::unique_lock lock(mutex_);
  const auto found = pollers_.find(datagram.pid);
  if (found == pollers_.end() || found->second.socket != datagram.sender) {
    lock.unlock();
    ReplyInTime(datagram, PollReply(""));
    return Enrol(datagram, message);
  }
  Poller& poller = found->second;
  poller.last_poll = datagram.sent;
  poller.is_free = message.is_free;
  const bool offers = poller.is_free && !poller.took_offer && Clock::now() < poller.offer_ends;
  if (ReplyInTime(datagram, PollReply(offers ? poller.offer : "")) && offers) {
    poller.took_offer = true;
  }
}

// Kineto waits about 90 ms. It would take a later reply for the answer to its next poll, and be one
// poll behind from then on. So none is sent late, and after one that turned out so, one is left
// out.
bool Roster::ReplyInTime(const Datagram& datagram, std::string_view reply) {
  const auto is_late = [&] { return Clock::now() - datagram.sent > 80ms; };
  if (holding_a_reply_.erase(datagram.sender) > 0 || is_late()) return false;
  if (!socket_.Reply(datagram, reply)) return false;
  if (is_late()) holding_a_reply_.insert(datagram.sender);
  return true;
}

// The variables are read at once, since servers such as vLLM later write a title over them.
void Roster::Enrol(const Datagram& datagram, const KinetoMessage& poll) {
  const absl::StatusOr<ProcessIdentity> identity = ProcessIdentity::Of(datagram.pid);
  if (!identity.ok()) return;
  const std::string environment = ReadSmallFile(fmt::format("/proc/{}/environ", datagram.pid));
  const std::lock_guard lock(mutex_);
  pollers_[datagram.pid] = {.identity = *identity,
                            .process = {poll.pids, RankVariablesIn(environment)},
                            .socket = datagram.sender,
                            .last_poll = datagram.sent,
                            .is_free = poll.is_free};
}

void Roster::ForgetEnded() {
  const std::lock_guard lock(mutex_);
  std::erase_if(pollers_, [this](const auto& entry) {
    const Poller& poller = entry.second;
    if (poller.identity.IsRunning()) return false;
    if (std::filesystem::path(poller.socket).parent_path() == folder_)
      unlink(poller.socket.c_str());
    holding_a_reply_.erase(poller.socket);
    return true;
  });
}

}  // namespace fleetprof::run
