#include "analysis/host/op_totals.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "import/xla/ops/describer.h"
#include "import/xla/ops/eager.h"
#include "import/xla/program_library.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

using FactsList = std::vector<OpFacts>;

// A large program has tens of megabytes of text, which a fleet would otherwise hold once a host.
std::shared_ptr<const FactsList> Share(FactsList facts) {
  static std::mutex mutex;
  static auto* const lists = new std::vector<std::weak_ptr<const FactsList>>();
  const std::lock_guard lock(mutex);
  std::erase_if(*lists, [](const auto& list) { return list.expired(); });
  for (const std::weak_ptr<const FactsList>& each : *lists) {
    if (auto list = each.lock(); list != nullptr && *list == facts) return list;
  }
  auto list = std::make_shared<const FactsList>(std::move(facts));
  lists->push_back(list);
  return list;
}

void AddOnce(std::vector<std::string>& notes, std::string note) {
  if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
}

HostOps Merge(std::vector<PlaneOps> planes) {
  HostOps host;
  std::vector<Op*> ops;
  for (PlaneOps& plane : planes) {
    for (Op& op : plane.ops) {
      if (op.totals.count > 0 || op.totals.kernels > 0) ops.push_back(&op);
    }
    std::ranges::move(plane.devices, std::back_inserter(host.devices));
    host.host_idle += plane.host_idle;
  }
  std::ranges::stable_sort(ops, [](Op* a, Op* b) { return a->facts.key < b->facts.key; });
  FactsList facts;
  facts.reserve(ops.size());
  host.totals.reserve(ops.size());
  for (Op* op : ops) {
    if (facts.empty() || facts.back().key != op->facts.key) {
      facts.push_back(std::move(op->facts));
      host.totals.emplace_back();
    }
    host.totals.back().Add(op->totals);
  }
  planes.clear();
  host.facts = Share(std::move(facts));
  return host;
}

void AddHostCounters(const Plane& host, std::vector<DeviceUse>& devices) {
  const std::optional<double> mxu = host.FindArgument("matrix_unit_utilization_percent").Number();
  const std::optional<double> hbm = host.FindArgument("hbm_utilization_percent").Number();
  for (DeviceUse& device : devices) {
    if (mxu) device.mxu_utilization = *mxu / 100;
    if (hbm) device.hbm_utilization = *hbm / 100;
  }
}

std::vector<const HostOps*> PartsOf(HostOpsParts hosts) {
  std::vector<const HostOps*> parts;
  for (const HostPart<HostOps>& host : hosts) parts.push_back(&host.part);
  return parts;
}

// Calls `take` with each op's sum over the hosts, the longest first.
template <typename Take>
void MergeHosts(std::span<const HostOps* const> hosts, const Take& take) {
  const auto by_key = [](const OpFacts* a, const OpFacts* b) { return a->key < b->key; };
  std::map<const OpFacts*, OpTotals, decltype(by_key)> merged;
  // Hosts that share their list share the look-ups too.
  std::map<const FactsList*, std::vector<OpTotals*>> places;
  for (const HostOps* host : hosts) {
    std::vector<OpTotals*>& sums = places[host->facts.get()];
    if (sums.empty()) {
      for (const OpFacts& facts : *host->facts) {
        sums.push_back(&merged.try_emplace(merged.end(), &facts)->second);
      }
    }
    for (size_t i = 0; i < sums.size(); ++i) sums[i]->Add(host->totals[i]);
  }
  struct Ranked {
    double self;
    const OpFacts* facts;
    const OpTotals* totals;
  };
  std::vector<Ranked> ranked;
  ranked.reserve(merged.size());
  for (const auto& [facts, totals] : merged) ranked.push_back({totals.self, facts, &totals});
  std::ranges::stable_sort(ranked, std::greater(), &Ranked::self);
  for (const Ranked& op : ranked) take(SessionOps::Entry{op.facts, *op.totals});
}

}  // namespace

absl::StatusOr<HostOps> MeasureOps(const HostView& host) {
  const std::vector<Plane>& planes = host.trace.planes;
  HostPrograms programs;
  // A TPU records all that the HLO would tell.
  if (std::ranges::count(planes, Plane::Kind::kTpu, &Plane::kind) == 0) {
    FP_ASSIGN_OR_RETURN(programs, host.programs->LoadThoseThatRan(host.trace));
  }
  FP_ASSIGN_OR_RETURN(const EagerCalls eager, EagerCalls::Find(host.trace));

  std::vector<PlaneOps> measured(planes.size());
  FP_RETURN_IF_ERROR(MeasureTpus(host, measured));
  TextAllowance allowance(host.trace.source_bytes);
  const auto measure = [&](size_t p) -> absl::Status {
    OpDescriber describer(programs, allowance);
    if (planes[p].kind == Plane::Kind::kGpu) {
      FP_ASSIGN_OR_RETURN(measured[p], MeasureGpu(host, p, eager, describer));
    }
    if (planes[p].kind != Plane::Kind::kHost) return absl::OkStatus();
    AddCpuOps(host, p, describer, measured[p]);
    return AddFrameworkOps(host, p, eager, measured[p]);
  };
  FP_RETURN_IF_ERROR(ParallelForUntilError(planes.size(), measure));
  FP_RETURN_IF_ERROR(allowance.status());

  HostOps ops = Merge(std::move(measured));
  for (const Plane& plane : planes) {
    if (plane.kind == Plane::Kind::kHost) AddHostCounters(plane, ops.devices);
  }
  for (const auto& [id, why] : programs.damaged) {
    ops.notes.push_back(
        fmt::format("The ops of program {} have no costs or sources: {}.", id, why));
  }
  return ops;
}

SessionOps::SessionOps(HostOpsParts hosts) : SessionOps(PartsOf(hosts)) {}

SessionOps::SessionOps(std::span<const HostOps* const> hosts) {
  if (!hosts.empty()) on_devices.reserve(hosts[0]->totals.size());
  MergeHosts(hosts, [&](const Entry& entry) {
    std::vector<Entry>* const lists[] = {&on_devices, &on_sparse_cores, &on_hosts};
    lists[static_cast<size_t>(entry.facts->key.place)]->push_back(entry);
  });
  OpTotals spans;
  for (const HostOps* host : hosts) {
    host_idle += host->host_idle;
    for (const std::string& note : host->notes) AddOnce(notes, note);
    for (const DeviceUse& device : host->devices) {
      if (device.is_sparse_core || device.span == 0) continue;
      spans.Add({.total = device.span, .peaks = device.model.peaks});
      device_idle += device.span - device.busy;
      ++device_count;
    }
  }
  for (const Entry& op : on_devices) whole.Add(op.totals.Own(*op.facts));
  whole.total = spans.total;
  whole.peaks = spans.peaks;
  whole.is_hidden = false;

  if (whole.work.estimated) notes.emplace_back("FLOPs and bytes are estimated from the HLO.");
  if (const double unknown = whole.self - whole.with_known_flops; unknown > whole.self * 1e-9) {
    notes.push_back(fmt::format(
        "FLOPs are not known for {:.3g}% of the ops' time, which has no HLO or calls a library; "
        "sums leave them out.",
        100 * unknown / whole.self));
  }
}

Cell ProgramIdCell(const OpKey& key) {
  return key.program_id ? Cell(std::to_string(*key.program_id)) : Cell();
}

void NoteMissingPeaks(std::span<const DeviceUse> devices, std::vector<std::string>& notes) {
  for (const DeviceUse& device : devices) {
    const Peaks& peaks = device.model.peaks;
    if (device.is_sparse_core || peaks.RidgePoint()) continue;
    AddOnce(notes, fmt::format("The profile does not tell the peaks of a {}, so what is measured "
                               "against them is absent.",
                               device.model.name));
  }
}

}  // namespace fleetprof
