#include "capture/routes/host.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "base/text.h"
#include "capture/client/failure.h"

namespace fleetprof::routes {
namespace {

// A place in the sample is not spent on a host that cannot answer, but a wrong name is reported.
std::vector<Host> Sampled(std::vector<Host> hosts, size_t count, const Notice& notice) {
  std::vector<Host> sample;
  std::ranges::copy_if(hosts, std::back_inserter(sample),
                       [](const Host& host) { return host.problem.ok(); });
  if (count == 0 || count >= hosts.size() || sample.empty()) return hosts;
  KeepSample(sample, count);
  notice(SampleNotice(sample.size(), hosts.size()));
  std::ranges::copy_if(hosts, std::back_inserter(sample), [](const Host& host) {
    return FailureOf(host.problem) == HostFailure::kNoSuchHost;
  });
  return sample;
}

}  // namespace

std::vector<Host> ChooseHosts(std::vector<Resource> listed, const HostChoice& choice,
                              const std::string& missing, const Notice& notice) {
  std::vector<Host> chosen;
  std::set<Address> seen;
  const auto take = [&](const std::vector<Host>& hosts, int port) {
    for (Host host : hosts) {
      host.address.port = port;
      if (seen.insert(host.address).second) chosen.push_back(std::move(host));
    }
  };

  std::ranges::sort(listed, NaturalLess, &Resource::name);
  std::map<std::string, const Resource*> by_name;
  for (const Resource& resource : listed) by_name[resource.name] = &resource;
  for (const Address& name : choice.names) {
    if (const auto found = by_name.find(name.host); found != by_name.end()) {
      take(found->second->hosts, name.port);
    } else {
      take({{.address = name, .problem = HostError(HostFailure::kNoSuchHost, missing)}}, name.port);
    }
  }
  for (const Resource& resource : listed) {
    if (resource.selected) take(resource.hosts, choice.port);
  }
  return Sampled(std::move(chosen), choice.sample, notice);
}

std::string SampleNotice(size_t kept, size_t all) {
  return fmt::format("Taking {} of {}.", FormatCount(kept), CountOf(all, "host"));
}

}  // namespace fleetprof::routes
