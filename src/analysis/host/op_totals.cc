#include "analysis/host/op_totals.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "analysis/host/op_activity.h"
#include "analysis/host/rates.h"
#include "analysis/host/track_meter.h"
#include "base/pages.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

using FactsList = std::vector<OpFacts>;

// A large program has tens of megabytes of text, which a job would otherwise hold once a host.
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

// The op that starts a transfer returns at once. So does the one that ends it, unless it must wait.
bool IsHidden(const OpFacts& facts, const OpTotals& totals) {
  return facts.half == OpFacts::Half::kStart ||
         (facts.half == OpFacts::Half::kDone &&
          Rates(totals).gb_per_s > totals.peaks.gb_per_s[kHbm]);
}

// Gives what an op did on the device its work and the device's peaks, and the device that work.
void Claim(const OpFacts& facts, OpTotals& totals, DeviceUse& device) {
  totals.work.Add(facts.work, static_cast<double>(totals.count));
  totals.peaks = device.model.peaks;
  if (totals.work.flops || facts.runs_others) totals.with_known_flops = totals.self;
  if (!facts.runs_others) device.work.Add(totals.work);
  totals.is_hidden = !device.is_sparse_core && IsHidden(facts, totals);
}

// Adds up the fold's times by op and device.
class OpAdder {
 public:
  OpAdder(const HostView& host, std::span<const OpFacts> facts, RecordedUse recorded)
      : host_(host),
        facts_(facts),
        recorded_(std::move(recorded)),
        totals_(WithRoomFor<OpTotals>(facts.size())) {
    totals_.resize(facts.size());
  }

  // `tracks` and `times` are those of one plane.
  void AddPlane(size_t plane, std::span<const LabelledTrack> tracks,
                std::span<const std::vector<TypeTimes>> times,
                std::span<const OpActivity> activities) {
    std::map<int32_t, OnDevice> devices;
    if (recorded_.devices.contains(plane)) devices[0];
    for (size_t t = 0; t < tracks.size(); ++t) {
      for (const TypeTimes& each : times[t]) {
        const Times& counted = host_.steps ? each.inside : each.all;
        const Label& label = tracks[t].labels[each.type];
        if (counted.events == 0) continue;
        devices[DeviceOf(host_.model, tracks[t], each.type)].ops.push_back({&label, &counted});
      }
      for (const auto& [device, activity] : activities[t]) {
        if (device == kHostItself) host_idle_ += activity.Idle();
        if (device != kHostItself) devices[device].activity.Add(activity);
      }
    }
    for (auto& [ordinal, device] : devices) AddDevice(plane, ordinal, device);
  }

  HostOps Finish(std::vector<OpFacts> facts, std::vector<std::string> notes) && {
    HostOps ops{.devices = std::move(devices_), .host_idle = host_idle_, .notes = std::move(notes)};
    size_t kept = 0;
    for (size_t op = 0; op < facts.size(); ++op) {
      if (totals_[op].count == 0 && totals_[op].kernels == 0) continue;
      if (kept != op) {
        facts[kept] = std::move(facts[op]);
        totals_[kept] = totals_[op];
      }
      ++kept;
    }
    facts.resize(kept);
    totals_.resize(kept);
    ops.facts = Share(std::move(facts));
    ops.totals = std::move(totals_);
    return ops;
  }

 private:
  struct OnDevice {
    std::vector<std::pair<const Label*, const Times*>> ops;
    BusySpans activity;
  };

  void AddDevice(size_t plane, int32_t ordinal, OnDevice& own) {
    const bool is_accelerator = recorded_.devices.contains(plane);
    DeviceUse device = is_accelerator
                           ? recorded_.devices[plane]
                           : DeviceUse{fmt::format("/device:CPU:{}", ordinal), {.name = "CPU"}};
    std::ranges::stable_sort(own.ops, {}, [](const auto& entry) { return entry.first->op; });
    double self = 0;
    double hidden = 0;
    for (auto next = own.ops.begin(); next != own.ops.end();) {
      const OpId op = next->first->op;
      const auto stated = recorded_.ops.find({plane, op});
      OpTotals totals = stated != recorded_.ops.end() ? stated->second : OpTotals();
      for (; next != own.ops.end() && next->first->op == op; ++next) {
        const auto [label, times] = *next;
        totals.count += times->Executions(*label);
        totals.calls += times->calls;
        totals.kernels += label->is_kernel ? times->events : 0;
        totals.total += times->total;
        totals.self += times->self;
      }
      if (ordinal != kHostItself) Claim(facts_[op], totals, device);
      self += totals.self;
      if (facts_[op].hides_flops) hidden += totals.self;
      totals_[op].Add(totals);
    }
    if (ordinal == kHostItself) return;
    constexpr double kMostHidden = 0.05;
    device.lacks_work = hidden > kMostHidden * self;
    if (device.lacks_work) device.work = {};
    // A core runs one op at a time, by its own clock.
    const bool is_core = is_accelerator && host_.trace.planes[plane].kind != Plane::Kind::kGpu;
    device.busy = is_core ? self : own.activity.Busy();
    device.span = std::max(is_core ? device.span : own.activity.Extent(), device.busy);
    devices_.push_back(std::move(device));
  }

  const HostView& host_;
  const std::span<const OpFacts> facts_;
  RecordedUse recorded_;
  std::vector<OpTotals> totals_;  // Beside the facts.
  std::vector<DeviceUse> devices_;
  double host_idle_ = 0;
};

// Calls `take` with each op's sum over the hosts, the longest first.
template <typename Take>
void MergeHosts(std::span<const HostOps* const> hosts, const Take& take) {
  const auto by_key = [](const OpFacts* a, const OpFacts* b) { return a->key < b->key; };
  const bool is_merged =
      hosts.size() == 1 && std::ranges::adjacent_find(*hosts[0]->facts, std::greater_equal(),
                                                      &OpFacts::key) == hosts[0]->facts->end();
  std::map<const OpFacts*, OpTotals, decltype(by_key)> merged;
  // Hosts that share their list share the look-ups too.
  std::map<const FactsList*, std::vector<OpTotals*>> places;
  for (const HostOps* host : hosts.subspan(is_merged ? 1 : 0)) {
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
  for (size_t i = 0; is_merged && i < hosts[0]->totals.size(); ++i) {
    ranked.push_back({hosts[0]->totals[i].self, &(*hosts[0]->facts)[i], &hosts[0]->totals[i]});
  }
  std::ranges::stable_sort(ranked, std::greater(), &Ranked::self);
  for (const Ranked& op : ranked) take(SessionOps::Entry{op.facts, *op.totals});
}

}  // namespace

absl::StatusOr<HostOps> MeasureOps(const HostView& host) {
  const std::vector<LabelledTrack> tracks = LabelledTracks(host.model);
  OpDescriptions described;
  RecordedUse recorded;
  std::vector<std::vector<TypeTimes>> times(tracks.size());
  std::vector<OpActivity> activities(tracks.size());
  const auto describe = [&]() -> absl::Status {
    FP_ASSIGN_OR_RETURN(described, host.importer().DescribeOps(host.model, *host.programs));
    FP_ASSIGN_OR_RETURN(recorded, host.importer().ReadRecordedUse(host, described.facts));
    return absl::OkStatus();
  };
  FP_RETURN_IF_ERROR(ParallelForUntilError(1 + 2 * tracks.size(), [&](size_t task) {
    if (task == 0) return describe();
    const size_t t = (task - 1) / 2;
    const size_t plane = tracks[t].plane_index;
    if (task % 2 == 0) {
      activities[t] = FindOpActivity(host, tracks[t]);
    } else {
      times[t] = MeterTrack(tracks[t], {host.WindowOfWork(plane)}, {host.WindowOf(plane)},
                            /*only_ops=*/true);
    }
    return absl::OkStatus();
  }));
  for (const LabelledTrack& labelled : tracks) {
    for (const uint32_t type : labelled.track->types_used) {
      const Label& label = labelled.labels[type];
      if (label.op != kNoOp && label.activity == Activity::kCollective)
        described.facts[label.op].communicates = true;
    }
  }
  OpAdder adder(host, described.facts, std::move(recorded));
  for (size_t plane = 0; plane < host.trace.planes.size(); ++plane) {
    const auto own = std::ranges::equal_range(tracks, plane, {}, &LabelledTrack::plane_index);
    const size_t first = own.begin() - tracks.begin();
    adder.AddPlane(plane, own, std::span(times).subspan(first),
                   std::span(activities).subspan(first));
  }
  return std::move(adder).Finish(std::move(described.facts), std::move(described.notes));
}

SessionOps::SessionOps(std::span<const HostOps* const> hosts) {
  if (!hosts.empty()) on_devices = WithRoomFor<Entry>(hosts[0]->totals.size());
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

  const bool is_eager = std::ranges::any_of(
      on_devices, [](const Entry& op) { return !op.facts->key.signature.empty(); });
  if (whole.work.estimated)
    notes.push_back(fmt::format("FLOPs and bytes are estimated from {}.",
                                is_eager ? "the ops' inputs" : "the HLO"));
  if (const double unknown = whole.self - whole.with_known_flops; unknown > whole.self * 1e-9) {
    notes.push_back(fmt::format(
        "FLOPs are not known for {:.3g}% of the ops' time, which {}; sums leave them out.",
        100 * unknown / whole.self,
        is_eager ? "is no product, convolution or attention of known shapes"
                 : "has no HLO or calls a library"));
  }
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
