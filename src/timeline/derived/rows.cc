#include "timeline/derived/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/host/device_gaps.h"
#include "base/expansion.h"
#include "base/parallel.h"
#include "model/tracks.h"
#include "timeline/derived/epochs.h"

namespace fleetprof {
namespace {

struct RowNames {
  std::string_view id;
  std::string_view title;
  std::optional<TrackRole> stored_as;
};

// Beside RowKind.
constexpr RowNames kRows[] = {
    {"steps", "Steps", TrackRole::kSteps},
    {"modules", "XLA Modules", TrackRole::kPrograms},
    {"ops", "XLA Ops", TrackRole::kOpSpans},
    {"framework_ops", "Framework Ops", TrackRole::kFrameworkOps},
    {"scopes", "Framework Name Scope", TrackRole::kScopes},
    {"source", "Source code", TrackRole::kSource},
    {"gaps", "Gaps", std::nullopt},
};

bool Stores(const Plane& plane, RowKind kind) {
  return std::ranges::any_of(plane.tracks, [&](const Track& track) {
    return track.size() > 0 && KindOfStoredRow(plane, track) == kind;
  });
}

// By type, the numbers that a row has given its names. A type runs on one unit only, so the rows of
// one kind in a plane share this.
using NamesByType = std::vector<std::optional<std::vector<uint32_t>>>;

// One row of one unit.
class RowBuilder {
 public:
  RowBuilder(RowKind kind, std::span<const OpOrigin> origins, TextAllowance& allowance,
             NamesByType& names)
      : kind_(kind), origins_(origins), allowance_(allowance), names_(names) {}

  void Add(const LabelledTrack& labelled, size_t event, Epochs::Epoch epoch) {
    const Label& label = labelled.LabelOf(event);
    std::optional<std::vector<uint32_t>>& known = names_[labelled.track->type[event]];
    const std::vector<uint32_t>& names =
        known ? *known : known.emplace(NamesOf(origins_[label.op], label));
    if (kind_ != RowKind::kOps)
      return joiner_.Add(labelled.SpanOf(event), names, epoch.number, epoch.bounded);
    if (!names.empty())
      joiner_.AddKernel(labelled.SpanOf(event), names[0], labelled.track_index,
                        labelled.track->Continues(event));
  }

  DerivedRow Finish(size_t plane, std::string_view unit) && {
    DerivedRow row{kind_, plane, std::move(joiner_).Finish()};
    const std::string_view title = kRows[static_cast<size_t>(kind_)].title;
    row.spans.track.name = unit.empty() ? std::string(title) : fmt::format("{} {}", unit, title);
    return row;
  }

 private:
  std::vector<uint32_t> NamesOf(const OpOrigin& origin, const Label& label) {
    std::vector<uint32_t> names;
    const auto add = [&](std::string_view name, std::string_view whole, Activity activity) {
      allowance_.Spend(whole.size() + origin.program.size());
      if (whole.empty() || allowance_.IsOverdrawn()) return;
      EventType type{.name = name, .long_name = whole};
      if (kind_ == RowKind::kModules || kind_ == RowKind::kOps) {
        type.program = origin.program;
        type.program_id = origin.program_id;
      }
      names.push_back(joiner_.Name(type, activity));
    };
    const std::string_view source = origin.source;
    if (kind_ == RowKind::kModules) add(origin.program, origin.program, Activity::kOther);
    if (kind_ == RowKind::kOps) add(origin.op, origin.op, label.activity);
    if (kind_ == RowKind::kSource) {
      add(source.substr(source.rfind('/') + 1), source, Activity::kOther);
    }
    if (kind_ != RowKind::kScopes && kind_ != RowKind::kFrameworkOps) return names;

    std::string_view outer;
    for (const std::string_view scope : ScopesOf(origin.framework_op)) {
      if (kind_ == RowKind::kScopes) add(OwnName(scope, outer), scope, Activity::kOther);
      outer = scope;
    }
    // A framework's own op on the host is its event already.
    if (kind_ == RowKind::kFrameworkOps && !label.is_framework_op) {
      add(OwnName(origin.framework_op, outer), origin.framework_op, label.activity);
    }
    return names;
  }

  RowKind kind_;
  std::span<const OpOrigin> origins_;
  TextAllowance& allowance_;
  NamesByType& names_;
  SpanJoiner joiner_;
};

std::vector<RowKind> RowsToDerive(const Plane& plane) {
  std::vector<RowKind> rows;
  for (const RowKind kind : {RowKind::kModules, RowKind::kOps, RowKind::kFrameworkOps,
                             RowKind::kScopes, RowKind::kSource}) {
    const bool only_gpus = kind == RowKind::kModules || kind == RowKind::kOps;
    if (Stores(plane, kind) || (only_gpus && plane.kind != Plane::Kind::kGpu)) continue;
    rows.push_back(kind);
  }
  return rows;
}

std::vector<DerivedRow> DerivePlane(const HostModel& model, uint32_t index, const Steps& steps,
                                    const OpOrigins& origins, TextAllowance& allowance) {
  const Plane& plane = model.trace.planes[index];
  std::vector<LabelledTrack> tracks;
  for (uint32_t t = 0; t < plane.tracks.size(); ++t) {
    if (model.RunsOps(index, t))
      tracks.push_back({&plane, &plane.tracks[t], model.LabelsOf(index, t), index, t});
  }
  if (tracks.empty()) return {};
  Epochs epochs(model.trace, index, tracks, steps, origins);
  const std::vector<RowKind> kinds = RowsToDerive(plane);
  std::vector<NamesByType> names(kinds.size(), NamesByType(plane.types.size()));
  std::map<int32_t, std::vector<RowBuilder>> by_unit;
  // An input pipeline's ops run beside the job's own.
  const auto works = [&](const Label& label) {
    return label.is_op && !label.yields && (label.unit >= 0 || plane.IsAccelerator());
  };
  ForEachInOrder(tracks, works, [&](const LabelledTrack& labelled, uint32_t event) {
    const Label& label = labelled.LabelOf(event);
    const auto [builders, is_new] = by_unit.try_emplace(label.unit);
    for (size_t i = 0; is_new && i < kinds.size(); ++i)
      builders->second.emplace_back(kinds[i], origins, allowance, names[i]);
    const Epochs::Epoch epoch =
        epochs.Next(labelled.track->start[event], label.op, labelled.track->Continues(event));
    for (RowBuilder& builder : builders->second) builder.Add(labelled, event, epoch);
  });
  std::vector<DerivedRow> rows;
  for (auto& [unit, builders] : by_unit) {
    const std::string name = by_unit.size() > 1 && unit >= 0 ? model.units[unit].name : "";
    for (RowBuilder& builder : builders) {
      DerivedRow row = std::move(builder).Finish(index, name);
      if (row.spans.track.size() > 0) rows.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace

std::string_view NameOf(RowKind kind) { return kRows[static_cast<size_t>(kind)].id; }

std::optional<RowKind> KindOfStoredRow(const Plane& plane, const Track& track) {
  if (plane.kind == Plane::Kind::kTpu && track.role == TrackRole::kOps) return RowKind::kOps;
  const auto* found = std::ranges::find(kRows, track.role, &RowNames::stored_as);
  if (found == std::end(kRows)) return std::nullopt;
  return static_cast<RowKind>(found - kRows);
}

std::optional<DerivedRow> DeriveSteps(const Trace& trace, const HostSteps& steps) {
  const auto stores_steps = [](const Plane& plane) { return Stores(plane, RowKind::kSteps); };
  const bool are_stored =
      !steps.by_device.empty() && std::ranges::any_of(trace.planes, stores_steps);
  if (steps.list.empty() || are_stored) return std::nullopt;
  SpanJoiner joiner;
  uint64_t epoch = 0;
  const auto add = [&](const Step& step, std::string_view kind) {
    const std::string name = fmt::format("{} {}{}", kind, step.number, step.cut ? " (cut)" : "");
    const uint32_t number = joiner.Name({.name = name, .long_name = name}, Activity::kStep);
    // A step that was launched but never ran may lie just beyond the capture.
    const Picos end = std::max(step.window.begin, std::min(step.window.end, trace.end));
    joiner.Add({step.window.begin, end}, {&number, 1}, ++epoch, true);
  };
  for (const Step& step : steps.list) add(step, "Step");
  for (const Steps& kind : steps.other_kinds) {
    for (const Step& step : kind.list) {
      if (!steps.At(step.window.begin)) add(step, kind.name);
    }
  }
  DerivedRow row{RowKind::kSteps, 0, std::move(joiner).Finish()};
  row.spans.track.name = steps.inferred ? "Steps (inferred)" : "Steps";
  return row;
}

std::optional<DerivedRow> DeriveGaps(const DeviceQueues& device) {
  SpanJoiner joiner;
  uint64_t gaps = 0;
  ForEachGap(device.AllWork(), device.usual, [&](Interval gap, GapCause cause, const QueuedWork&) {
    // Nearly every kernel has one of these before it, which from afar would fill the row.
    if (cause == GapCause::kOverhead ||
        (cause == GapCause::kUnknown && gap.length() <= device.usual.latency))
      return;
    const uint32_t number =
        joiner.Name({.name = NameOf(cause), .long_name = NameOf(cause)}, Activity::kOther);
    joiner.Add(gap, {&number, 1}, ++gaps, true);
  });
  if (gaps == 0) return std::nullopt;
  DerivedRow row{RowKind::kGaps, device.plane, std::move(joiner).Finish()};
  row.spans.track.name = kRows[static_cast<size_t>(RowKind::kGaps)].title;
  return row;
}

absl::StatusOr<std::vector<DerivedRow>> DeriveOpRows(const HostModel& model, const HostSteps& steps,
                                                     const OpOrigins& origins) {
  std::vector<std::vector<DerivedRow>> by_plane(model.labels.size());
  TextAllowance allowance(model.trace.source_bytes);
  ParallelFor(by_plane.size(), [&](size_t plane) {
    by_plane[plane] = DerivePlane(model, plane, steps.OfWork(plane), origins, allowance);
  });
  FP_RETURN_IF_ERROR(allowance.status());
  std::vector<DerivedRow> rows;
  for (std::vector<DerivedRow>& some : by_plane) std::ranges::move(some, std::back_inserter(rows));
  return rows;
}

std::vector<std::string_view> ScopesOf(std::string_view framework_op) {
  // Deeper scopes stay part of the op's own name, or each op could make thousands of spans.
  constexpr size_t kDeepest = 64;
  std::vector<std::string_view> scopes;
  size_t brackets = 0;
  for (size_t i = 0; i + 1 < framework_op.size() && scopes.size() < kDeepest; ++i) {
    const char c = framework_op[i];
    if (c == '(' || c == '[') ++brackets;
    if ((c == ')' || c == ']') && brackets > 0) --brackets;
    if (c == '/' && brackets == 0 && i > 0 && framework_op[i - 1] != '/') {
      scopes.push_back(framework_op.substr(0, i));
    }
  }
  return scopes;
}

std::string_view OwnName(std::string_view scope, std::string_view outer) {
  return outer.empty() ? scope : scope.substr(outer.size() + 1);
}

}  // namespace fleetprof
