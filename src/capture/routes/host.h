// The hosts of a job, as a cloud or a cluster knows them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "capture/client/address.h"

namespace fleetprof::routes {

// Which hosts to capture: those that are named, and those that the selector matches.
struct HostChoice {
  std::vector<Address> names;  // Of pods, VMs or TPUs, each with its profiler's port.
  std::string selector;
  int port = kDefaultProfilerPort;  // For those that the selector matches.
  int sample = 0;                   // If above 0, at most this many are taken.
};

struct Host {
  Address address;            // The name that its file gets, and its profiler's port.
  std::string resource;       // The pod, VM or TPU.
  std::optional<int> worker;  // Which of a TPU's.
  std::string ip;             // Within its network.
  std::string network;
  std::string public_ip;  // Known only for a TPU's worker.
  absl::Status problem;   // Why it cannot be captured. FailureOf classifies it.
};

// A pod, VM or TPU that a listing found. Its hosts have no port yet.
struct Resource {
  std::string name;
  std::vector<Host> hosts;
  bool selected = false;
};

// Takes a sentence for the user.
using Notice = std::function<void(const std::string& text)>;

// The hosts that `choice` asks for, each once: the named ones in their order, then the selected
// ones in natural order. A name that is not listed becomes a host whose problem is `missing`.
std::vector<Host> ChooseHosts(std::vector<Resource> listed, const HostChoice& choice,
                              const std::string& missing, const Notice& notice);

// Keeps `count` items that are evenly spaced from the first on, or all if `count` is 0.
template <typename T>
void KeepSample(std::vector<T>& items, size_t count) {
  if (count == 0 || count >= items.size()) return;
  for (size_t i = 1; i < count; ++i) items[i] = T(items[i * items.size() / count]);
  items.resize(count);
}

std::string SampleNotice(size_t kept, size_t all);

}  // namespace fleetprof::routes
