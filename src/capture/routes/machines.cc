#include "capture/routes/machines.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "capture/client/failure.h"
#include "store/json_depth.h"

namespace fleetprof::routes {
namespace {

using nlohmann::json;

std::string_view LastSegment(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool Matches(const json& labels, const std::vector<LabelTerm>& selector) {
  return !selector.empty() && std::ranges::all_of(selector, [&](const LabelTerm& term) {
    const auto label = labels.find(term.key);
    return (label != labels.end() && (!term.value || *label == *term.value)) != term.negated;
  });
}

std::vector<Host> HostsOfVm(const json& vm, const std::string& name) {
  const json interfaces = vm.value("networkInterfaces", json::array());
  const json first = interfaces.empty() ? json::object() : interfaces.at(0);
  Host host{.address = {name},
            .resource = name,
            .ip = first.value("networkIP", first.value("ipv6Address", "")),
            .network = first.value("network", "")};
  if (const std::string status = vm.value("status", "unknown"); status != "RUNNING") {
    host.problem = HostError(HostFailure::kNotRunning, "the VM's status is " + status);
  }
  return {std::move(host)};
}

std::vector<Host> HostsOfTpu(const json& tpu, const std::string& name) {
  const json endpoints = tpu.value("networkEndpoints", json::array());
  const std::string state = tpu.value("state", "unknown");
  if (state != "READY" || endpoints.empty()) {
    const std::string why = state == "READY" ? "it has no workers" : "the TPU's state is " + state;
    return {{.address = {name}, .problem = HostError(HostFailure::kNotRunning, why)}};
  }
  std::vector<Host> workers;
  for (int i = 0; i < std::ssize(endpoints); ++i) {
    workers.push_back(
        {.address = {endpoints.size() == 1 ? name : fmt::format("{}-w-{}", name, i)},
         .resource = name,
         .worker = i,
         .ip = endpoints.at(i).value("ipAddress", ""),
         .network = tpu.value("networkConfig", json::object()).value("network", ""),
         .public_ip =
             endpoints.at(i).value("accessConfig", json::object()).value("externalIp", "")});
  }
  return workers;
}

// Describing one machine takes less permission than listing all.
Words Question(const std::string& zone, MachineKind kind, const std::optional<std::string>& only) {
  const bool tpu = kind == MachineKind::kTpu;
  Words words = tpu ? Words{"compute", "tpus", "tpu-vm"} : Words{"compute", "instances"};
  words.emplace_back(only ? "describe" : "list");
  if (only) words.push_back(*only);
  words.push_back((tpu || only ? "--zone=" : "--zones=") + zone);
  words.emplace_back(tpu ? "--format=json(name,state,labels,networkConfig,networkEndpoints)"
                         : "--format=json(name,status,labels,networkInterfaces)");
  return words;
}

}  // namespace

absl::StatusOr<std::vector<LabelTerm>> ParseLabelSelector(std::string_view selector) {
  std::vector<LabelTerm> terms;
  for (const std::string_view piece : Split(selector, ",")) {
    std::string_view key = Trim(piece);
    LabelTerm& term = terms.emplace_back();
    if (const size_t equals = key.find('='); equals != std::string_view::npos) {
      const size_t signs = key.substr(equals).starts_with("==") ? 2 : 1;
      term.value = Trim(key.substr(equals + signs));
      key = key.substr(0, equals);
      term.negated = key.ends_with('!');
      if (term.negated) key.remove_suffix(1);
    } else if (key.starts_with('!')) {
      term.negated = true;
      key.remove_prefix(1);
    }
    term.key = Trim(key);
    if (term.key.empty() ||
        (term.key + term.value.value_or("")).find_first_of(" !=()<>:") != std::string::npos) {
      return absl::InvalidArgumentError(fmt::format(
          "--selector: write KEY=VALUE, KEY!=VALUE, KEY or !KEY in the place of '{}'", piece));
    }
  }
  return terms;
}

absl::StatusOr<std::vector<Resource>> ParseMachines(std::string_view text, MachineKind kind,
                                                    const std::vector<LabelTerm>& selector) {
  FP_RETURN_IF_ERROR(CheckJsonDepth("gcloud's answer", text));
  try {
    json machines = json::parse(text);
    if (!machines.is_array()) machines = json::array({machines});
    std::vector<Resource> listed;
    for (const json& machine : machines) {
      const std::string name(LastSegment(machine.at("name").get<std::string>()));
      listed.push_back(
          {name, kind == MachineKind::kTpu ? HostsOfTpu(machine, name) : HostsOfVm(machine, name),
           Matches(machine.value("labels", json::object()), selector)});
    }
    return listed;
  } catch (const json::exception& error) {
    return absl::DataLossError(fmt::format("gcloud's answer cannot be read: {}", error.what()));
  }
}

absl::StatusOr<std::vector<Host>> FindMachines(const Gcloud& gcloud, const std::string& zone,
                                               MachineKind kind, const HostChoice& choice,
                                               const Notice& notice) {
  FP_ASSIGN_OR_RETURN(const auto selector, ParseLabelSelector(choice.selector));
  const bool tpu = kind == MachineKind::kTpu;
  const std::string_view noun = tpu ? "TPU" : "VM";
  const std::string advice = fmt::format("Check -z and --project. For {} --non-tpu-vm",
                                         tpu ? "ordinary VMs, add" : "TPUs, leave out");
  std::optional<std::string> only;
  if (selector.empty() && choice.names.size() == 1) only = choice.names[0].host;

  absl::StatusOr<std::string> text = gcloud.Run(gcloud.Call(Question(zone, kind, only)));
  if (only && absl::IsNotFound(text.status())) text = "[]";
  if (absl::IsPermissionDenied(text.status())) {
    return absl::PermissionDeniedError(fmt::format(
        "cannot look for {}s: {}; the account needs {}.{}. {}", noun, MessageOf(text.status()),
        tpu ? "tpu.nodes" : "compute.instances", only ? "get" : "list", advice));
  }
  if (!text.ok()) return text.status();

  FP_ASSIGN_OR_RETURN(std::vector<Resource> listed, ParseMachines(*text, kind, selector));
  if (!choice.selector.empty() && std::ranges::none_of(listed, &Resource::selected)) {
    return absl::NotFoundError(
        fmt::format("no {} in {} has the labels '{}'. {}", noun, zone, choice.selector, advice));
  }
  return ChooseHosts(std::move(listed), choice,
                     fmt::format("no {} of that name is in {}. {}", noun, zone, advice), notice);
}

}  // namespace fleetprof::routes
