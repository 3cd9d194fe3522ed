#include "import/xla/labels.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <map>

#include "base/parallel.h"
#include "import/xla/activities.h"
#include "import/xla/device_labels.h"
#include "import/xla/host_labels.h"
#include "import/xla/names.h"

namespace fleetprof {
namespace {

// A device that works for less than this share of the busiest one's time is all but unused.
constexpr double kLeastUse = 0.01;

// Gives equal ops one number.
class OpTable {
 public:
  OpId Intern(Op::Place place, std::string_view name, const EventType& type = {},
              std::string_view scope = {}) {
    const Key key{place, name, type.program_id, type.program, scope};
    // The devices of a host mostly list the same ops in the same order.
    if (latest_ + 1 < keys_.size() && keys_[latest_ + 1] == key) return ++latest_;
    const auto [entry, is_new] = ids_.try_emplace(key, keys_.size());
    if (is_new) keys_.push_back(key);
    return latest_ = entry->second;
  }

  void Reserve(size_t ops) {
    ids_.reserve(ops);
    keys_.reserve(ops);
  }

  // Types come in no set order, so the ops are sorted and numbered anew.
  void MoveInto(HostModel& model) const {
    std::vector<std::pair<Prefix, OpId>> order;
    order.reserve(keys_.size());
    for (const Key& key : keys_) order.emplace_back(PrefixOf(key), order.size());
    std::ranges::sort(order, [&](const auto& a, const auto& b) {
      return a.first != b.first ? a.first < b.first : keys_[a.second] < keys_[b.second];
    });
    std::vector<OpId> numbers(keys_.size());
    model.ops.reserve(keys_.size());
    for (const auto& [prefix, id] : order) {
      const auto& [place, name, program_id, program, scope] = keys_[id];
      numbers[id] = model.ops.size();
      model.ops.push_back(
          {place, std::string(name), program_id, std::string(program), std::string(scope)});
    }
    const auto renumber = [&](std::vector<Label>& labels) {
      for (Label& label : labels) label.op = label.op == kNoOp ? kNoOp : numbers[label.op];
    };
    for (PlaneLabels& plane : model.labels) {
      renumber(plane.usual);
      for (auto& [role, labels] : plane.by_role) renumber(labels);
    }
  }

 private:
  using Key = std::tuple<Op::Place, std::string_view, std::optional<uint64_t>, std::string_view,
                         std::string_view>;

  // The place and the first letters of the name, as numbers that sort as they do.
  using Prefix = std::pair<uint64_t, uint64_t>;

  static Prefix PrefixOf(const Key& key) {
    std::array<char, 16> bytes{static_cast<char>(std::get<0>(key))};
    std::get<1>(key).copy(&bytes[1], bytes.size() - 1);
    const auto words = std::bit_cast<std::array<uint64_t, 2>>(bytes);
    return {be64toh(words[0]), be64toh(words[1])};
  }

  struct Hash {
    size_t operator()(const Key& key) const {
      const auto& [place, name, program_id, program, scope] = key;
      const auto text = [](std::string_view each) {
        return absl::string_view(each.data(), each.size());
      };
      return absl::HashOf(text(name), text(scope), program_id.value_or(0),
                          text(program_id ? "" : program));
    }
  };

  absl::flat_hash_map<Key, OpId, Hash> ids_;
  OpId latest_ = 0;
  std::vector<Key> keys_;
};

// The time of its compute and collectives. Nothing if it has none, as when it only receives copies.
std::optional<double> WorkOf(const Plane& plane, std::span<const Label> labels) {
  bool works = false;
  double work = 0;
  const auto add = [&](uint32_t type, Picos duration) {
    const Activity activity = labels[type].activity;
    if (activity != Activity::kCompute && activity != Activity::kCollective) return;
    works = true;
    work += static_cast<double>(duration);
  };
  for (const Track& track : plane.tracks) {
    if (track.role != TrackRole::kOps) continue;
    for (size_t i = 0; i < track.size(); ++i) add(track.type[i], track.duration[i]);
    for (const AggregatedEvent& event : track.aggregated) add(event.type, event.duration);
  }
  return works ? std::optional(work) : std::nullopt;
}

OpId InternDeviceOp(const Plane& plane, const EventType& type, OpTable& ops) {
  if (plane.kind != Plane::Kind::kGpu || !type.op.empty())
    return ops.Intern(Op::Place::kDevice, InstructionName(type), type);
  return ops.Intern(Op::Place::kDevice, type.long_name, type, ParseFrameworkOp(type.scope).name);
}

void LabelDevices(HostModel& model, Instructions& instructions, OpTable& ops) {
  const std::vector<Plane>& planes = model.trace.planes;
  std::vector<std::optional<double>> work(planes.size());
  for (size_t p = 0; p < planes.size(); ++p) {
    if (planes[p].kind == Plane::Kind::kHost) continue;
    model.labels[p].usual.resize(planes[p].types.size());
    if (planes[p].FindTrack(TrackRole::kOps) == nullptr) continue;
    model.labels[p].by_role.emplace_back(TrackRole::kOps, std::vector<Label>());
    ReadWrappedOps(planes[p], instructions);
  }
  ParallelFor(planes.size(), [&](size_t p) {
    if (model.labels[p].by_role.empty()) return;
    std::vector<Label>& labels = model.labels[p].by_role[0].second =
        LabelDeviceOps(planes[p], instructions);
    work[p] = WorkOf(planes[p], labels);
  });
  const double most = planes.empty() ? 0 : std::ranges::max(work).value_or(0);
  for (size_t p = 0; p < planes.size(); ++p) {
    if (model.labels[p].by_role.empty()) continue;
    // It would drag down every mean over devices.
    const bool is_used = work[p] >= kLeastUse * most;
    const int32_t unit = is_used ? static_cast<int32_t>(model.units.size()) : Label::kNoUnit;
    if (is_used) model.units.push_back({std::string(DeviceName(planes[p])), p});
    if (!is_used && work[p]) model.unused_devices.emplace_back(DeviceName(planes[p]));
    for (size_t i = 0; i < planes[p].types.size(); ++i) {
      Label& label = model.labels[p].by_role[0].second[i];
      label.unit = unit;
      label.op = InternDeviceOp(planes[p], planes[p].types[i], ops);
      // A TPU core waits for the others here, before the program's first op.
      if (is_used && planes[p].types[i].name == "barrier-cores") {
        model.labels[p].usual[i] = {.activity = Activity::kCollective, .unit = unit};
      }
    }
  }
}

void LabelSparseCores(HostModel& model, OpTable& ops) {
  for (size_t p = 0; p < model.labels.size(); ++p) {
    const Plane& plane = model.trace.planes[p];
    if (plane.FindTrack(TrackRole::kOffloadedOps) == nullptr) continue;
    std::vector<Label> labels;
    for (const EventType& type : plane.types) {
      labels.push_back(
          {.yields = IsControlFlow(type.category),
           .unit = Label::kNoUnit,
           .op = ops.Intern(Op::Place::kSparseCore, InstructionName(type), type, type.scope)});
    }
    model.labels[p].by_role.emplace_back(TrackRole::kOffloadedOps, std::move(labels));
  }
}

OpId InternHostOp(const EventType& type, const Label& label, OpTable& ops) {
  if (label.is_op && IsXlaCpuOp(type)) return ops.Intern(Op::Place::kDevice, type.op, type);
  const bool may_be_op = !type.marks_step && !type.has_correlation_id;
  if (type.is_input_stage || (may_be_op && !ParseFrameworkOp(type.long_name).type.empty())) {
    return ops.Intern(Op::Place::kHost, type.long_name);
  }
  return type.is_eager_call && !type.scope.empty() ? ops.Intern(Op::Place::kHost, type.scope)
                                                   : kNoOp;
}

void LabelThreads(HostModel& model, size_t p, HostSetting setting, Instructions& instructions,
                  OpTable& ops) {
  const Plane& plane = model.trace.planes[p];
  PlaneLabels& labels = model.labels[p] = LabelHostEvents(plane, setting, instructions);
  std::map<int32_t, int32_t> unit_of_ordinal;
  for (size_t i = 0; i < plane.types.size(); ++i) {
    if (labels.usual[i].is_op) unit_of_ordinal[plane.types[i].device_ordinal] = 0;
  }
  for (auto& [ordinal, unit] : unit_of_ordinal) {
    unit = static_cast<int32_t>(model.units.size());
    model.units.push_back({"CPU:" + std::to_string(ordinal), p});
  }
  for (size_t i = 0; i < plane.types.size(); ++i) {
    const OpId op = InternHostOp(plane.types[i], labels.usual[i], ops);
    const auto place = [&](Label& label) {
      label.op = op;
      if (label.is_op && label.unit != Label::kNoUnit)
        label.unit = unit_of_ordinal[plane.types[i].device_ordinal];
    };
    place(labels.usual[i]);
    for (auto& [role, own] : labels.by_role) place(own[i]);
  }
}

}  // namespace

void AddLabels(HostModel& model, Instructions& instructions) {
  model.labels.resize(model.trace.planes.size());
  OpTable ops;
  size_t most_types = 0;
  for (const Plane& plane : model.trace.planes)
    most_types = std::max(most_types, plane.types.size());
  ops.Reserve(most_types);
  LabelDevices(model, instructions, ops);
  LabelSparseCores(model, ops);
  const HostSetting setting = SettingOf(model);
  for (size_t p = 0; p < model.labels.size(); ++p) {
    if (model.trace.planes[p].kind == Plane::Kind::kHost)
      LabelThreads(model, p, setting, instructions, ops);
  }
  ops.MoveInto(model);
}

}  // namespace fleetprof
