#include "analysis/replay/what_if.h"
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <algorithm>
#include "base/text.h"

namespace fleetprof {
namespace {

bool Computes(const JobGraph& graph, uint32_t slice) {
  return graph.uses[graph.slices[slice].use].kind == WorkKind::kCompute;
}

bool IsAboutOps(const Fix& fix) {
  return fix.kind == Fix::Kind::kOp || fix.kind == Fix::Kind::kWaste;
}

// Of an op that the fix is about: the share of its time on that host that is meant.
double ShareMeant(const Fix& fix, const HostSummary& host, const std::string& op) {
  if (fix.kind != Fix::Kind::kWaste) return 1;
  const auto waste = host.ops.waste.find(fix.waste);
  if (waste == host.ops.waste.end()) return 0;
  const auto share = waste->second.saved_shares.find(op);
  return share == waste->second.saved_shares.end() ? 0 : share->second;
}

// By use: whether the fix may be about it.
std::vector<char> UsesOf(const Fix& fix, const UseTable& uses) {
  std::vector<char> is_meant(uses.size());
  for (uint32_t i = 0; i < uses.size(); ++i) {
    const TimeUse& use = uses[i];
    if (fix.kind == Fix::Kind::kTime) {
      is_meant[i] = use.kind == fix.work;
    } else if (use.is_op == IsAboutOps(fix)) {
      is_meant[i] = IsAbout(fix, use.name) || (fix.kind == Fix::Kind::kSpan &&
                                               use.parent != kNoIndex && is_meant[use.parent]);
    }
  }
  return is_meant;
}

}  // namespace

WhatIf::WhatIf(const JobGraph& graph)
    : graph_(graph), peers_(graph, Peers::Scope::kRole), recorded_(graph) {
  for (uint32_t lane = 0; lane < graph.lanes.size(); ++lane) {
    const size_t rows = graph.hosts[graph.lanes[lane].host].rows.size();
    if (graph.lanes[lane].kind != HostGraph::Lane::Kind::kDevice || rows == 0 ||
        graph.job.hosts[graph.lanes[lane].host].steps.list.empty() ||
        peers_.RoleOf(lane).stages == 1)
      continue;
    double& work = stage_work_[lane];
    graph.ForEachSlice(lane, [&](uint32_t, uint32_t slice) {
      if (Computes(graph, slice)) work += graph.slices[slice].length / static_cast<double>(rows);
    });
  }
}

absl::StatusOr<Savings> WhatIf::SavingsOf(std::span<const Fix> fixes) const {
  Savings all(graph_);
  std::vector<Fix> hosts;
  std::ranges::copy_if(fixes, std::back_inserter(hosts),
                       [](const Fix& fix) { return fix.kind == Fix::Kind::kHost; });
  if (!hosts.empty()) FP_RETURN_IF_ERROR(MakeTypical(hosts, all));
  for (const Fix& fix : fixes) {
    if (fix.kind == Fix::Kind::kNoSync) {
      all.drops_reads = true;
    } else if (fix.kind >= Fix::Kind::kWaste) {
      FP_RETURN_IF_ERROR(Scale(fix, all));
    } else if (fix.kind != Fix::Kind::kHost) {
      std::optional<Savings> apart;
      Savings& own = fixes.size() > 1 ? apart.emplace(graph_) : all;
      if (fix.kind == Fix::Kind::kEven) peers_.MakeEven(own);
      if (fix.kind == Fix::Kind::kBalance) FP_RETURN_IF_ERROR(Balance(own));
      if (apart) all.Add(own);
    }
  }
  return all;
}

double WhatIf::StepMs(std::span<const size_t> hosts) const {
  double sum = 0;
  for (const size_t host : hosts) sum += Mean(recorded_.StepsMs(host));
  return sum / static_cast<double>(hosts.size());
}

double WhatIf::GainMs(const Replay& replay, std::span<const size_t> hosts) const {
  return std::min(recorded_.PeriodMs(hosts) - replay.PeriodMs(hosts), StepMs(hosts));
}

// A host that is alone in its role is held against all others that it works with.
absl::Status WhatIf::MakeTypical(std::span<const Fix> hosts, Savings& savings) const {
  absl::flat_hash_map<std::string_view, std::vector<uint32_t>> lanes;
  for (uint32_t lane = 0; lane < graph_.lanes.size(); ++lane)
    lanes[graph_.job.hosts[graph_.lanes[lane].host].name].push_back(lane);
  std::optional<Peers> all;
  for (const Fix& fix : hosts) {
    const auto own = lanes.find(fix.pattern);
    if (own == lanes.end())
      return absl::NotFoundError(
          fmt::format("no host that runs ops is named '{}'", ToPrintable(fix.pattern)));
    const bool is_alone = peers_.SetOf(own->second[0]) == nullptr;
    if (is_alone && !all) all.emplace(graph_, Peers::Scope::kDomain);
    const Peers& peers = is_alone ? *all : peers_;
    if (peers.SetOf(own->second[0]) == nullptr)
      return absl::NotFoundError(
          fmt::format("{} has no peer to be compared with", ToPrintable(fix.pattern)));
    for (const uint32_t lane : own->second) peers.MakeTypical(lane, savings);
  }
  return absl::OkStatus();
}

absl::Status WhatIf::Balance(Savings& savings) const {
  if (stage_work_.empty())
    return absl::NotFoundError(
        "there are no pipeline stages to balance: no devices send to each other");
  std::map<size_t, std::vector<double>> by_domain;
  for (const auto& [lane, work] : stage_work_)
    by_domain[peers_.RoleOf(lane).domain].push_back(work);
  std::map<size_t, double> means;
  for (const auto& [domain, works] : by_domain) means[domain] = Mean(works);
  for (const auto& [lane, work] : stage_work_) {
    const double share = work > 0 ? 1 - means[peers_.RoleOf(lane).domain] / work : 0;
    graph_.ForEachSlice(lane, [&](uint32_t, uint32_t slice) {
      if (Computes(graph_, slice)) savings.by_slice[slice] = share * graph_.slices[slice].length;
    });
  }
  return absl::OkStatus();
}

// A stretch names only its long ops. By host: the share of the others' time that the fix is about.
std::vector<double> WhatIf::SharesOfSmallOps(const Fix& fix) const {
  const std::vector<char> is_meant = UsesOf(fix, graph_.uses);
  std::vector<double> small_ms(graph_.hosts.size());
  std::vector<double> meant_ms(graph_.hosts.size());
  for (uint32_t lane = 0; lane < graph_.lanes.size(); ++lane) {
    const uint32_t host = graph_.lanes[lane].host;
    const auto share = static_cast<double>(graph_.hosts[host].rows.size() *
                                           graph_.job.hosts[host].unit_names.size());
    graph_.ForEachSlice(lane, [&](uint32_t, uint32_t slice) {
      const auto [use, length] = graph_.slices[slice];
      if (!Computes(graph_, slice)) return;
      if (graph_.uses[use].name.empty()) small_ms[host] += ToMs(length) / share;
      if (is_meant[use])
        meant_ms[host] -=
            ShareMeant(fix, graph_.job.hosts[host], graph_.uses[use].name) * ToMs(length) / share;
    });
  }
  absl::flat_hash_map<std::string_view, bool> known;
  std::vector<double> shares(graph_.hosts.size());
  for (size_t h = 0; h < shares.size(); ++h) {
    const HostSummary& host = graph_.job.hosts[h];
    const double steps = std::max<double>(host.steps.Count(host.steps.Measured()), 1);
    const auto add = [&](const std::string& name, double ms) {
      const auto [entry, is_new] = known.try_emplace(name);
      if (is_new) entry->second = IsAbout(fix, name);
      if (entry->second) meant_ms[h] += ShareMeant(fix, host, name) * ms;
    };
    for (const auto& [op, ms] : host.self_times.contributors) {
      if (!host.steps.list.empty() && op.place == Contributor::Place::kOp &&
          op.activity == Activity::kCompute)
        add(op.name, ms);
    }
    for (const auto& [op, time] : host.self_times.ops) {
      if (host.steps.list.empty() && time.activity == Activity::kCompute)
        add(op.name, time.self_ms / steps / static_cast<double>(host.unit_names.size()));
    }
    if (small_ms[h] > 0) shares[h] = std::clamp(meant_ms[h] / small_ms[h], 0.0, 1.0);
  }
  return shares;
}

// It scales what earlier fixes have left.
absl::Status WhatIf::Scale(const Fix& fix, Savings& savings) const {
  const std::vector<char> is_meant = UsesOf(fix, graph_.uses);
  const std::vector<double> small = IsAboutOps(fix) ? SharesOfSmallOps(fix) : std::vector<double>();
  bool is_found = fix.kind == Fix::Kind::kTime;
  uint32_t node = 0;
  for (uint32_t slice = 0; slice < graph_.slices.size(); ++slice) {
    const auto [use, length] = graph_.slices[slice];
    if (is_meant[use] == 0 && small.empty()) continue;
    while (graph_.nodes[node + 1].first_slice <= slice) ++node;
    const bool is_small =
        !small.empty() && Computes(graph_, slice) && graph_.uses[use].name.empty();
    const uint32_t host = graph_.nodes[node].host;
    const double share =
        is_small ? small[host]
                 : is_meant[use] * ShareMeant(fix, graph_.job.hosts[host], graph_.uses[use].name);
    if (share == 0 || length <= 0) continue;
    is_found = true;
    // A faster producer gains on all its time for an item, and not only on what was waited for.
    double whole = length;
    for (const JobGraph::Edge& edge : graph_.uses[use].kind == WorkKind::kInput
                                          ? graph_.EdgesOf(node)
                                          : std::span<const JobGraph::Edge>()) {
      if (edge.kind == JobGraph::Edge::Kind::kPace) whole = edge.length;
    }
    double& saved = savings.by_slice[slice];
    saved = std::min(saved + share * (1 - fix.factor) * (whole - saved), length);
  }
  if (is_found) return absl::OkStatus();
  if (fix.kind == Fix::Kind::kWaste)
    return absl::NotFoundError(
        fmt::format("no op that takes time in a step has waste of the kind {}; see the table waste",
                    NameOf(fix.waste)));
  const bool is_op = fix.kind == Fix::Kind::kOp;
  return absl::NotFoundError(fmt::format(
      "no {} that takes time in a step matches '{}'; see the table {}", is_op ? "op" : "span",
      ToPrintable(fix.pattern), is_op ? "hlo_ops or kernels" : "host_time"));
}

}  // namespace fleetprof
