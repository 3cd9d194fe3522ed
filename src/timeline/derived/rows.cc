#include "timeline/derived/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "timeline/derived/epochs.h"
#include "model/tracks.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

struct RowNames {
  std::string_view id;
  std::string_view title;
  std::string_view older_title;  // As TensorFlow's profiler stored it.
};

// Beside RowKind.
constexpr RowNames kRows[] = {
    {"steps", "Steps", "Steps"},
    {"modules", "XLA Modules", "XLA Modules"},
    {"ops", "XLA Ops", "XLA Ops"},
    {"framework_ops", "Framework Ops", "TensorFlow Ops"},
    {"scopes", "Framework Name Scope", "TensorFlow Name Scope"},
    {"source", "Source code", "Source code"},
};

bool Stores(const Plane& plane, RowKind kind) {
  return std::ranges::any_of(plane.tracks, [&](const Track& track) {
    return track.size() > 0 && KindOfStoredRow(plane, track) == kind;
  });
}

// By origin, the numbers that a row has given its names. An origin runs on one unit only, so the
// rows of one kind in a plane share this.
using NamesByOrigin = std::vector<std::optional<std::vector<uint32_t>>>;

// One row of one unit.
class RowBuilder {
 public:
  RowBuilder(RowKind kind, std::span<const OpOrigin> origins, NamesByOrigin& names)
      : kind_(kind), origins_(origins), names_(names) {}

  void Add(Interval op, uint32_t origin, const Label& label, Epochs::Epoch epoch) {
    std::optional<std::vector<uint32_t>>& names = names_[origin];
    if (!names) names = NamesOf(origins_[origin], label);
    joiner_.Add(op, *names, epoch.number, epoch.bounded);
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
      if (whole.empty()) return;
      EventType type{.name = name, .long_name = whole};
      if (kind_ == RowKind::kModules || kind_ == RowKind::kOps) {
        type.hlo_module = origin.program;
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
  NamesByOrigin& names_;
  SpanJoiner joiner_;
};

std::map<RowKind, NamesByOrigin> RowsToDerive(const Plane& plane, size_t origins) {
  std::map<RowKind, NamesByOrigin> rows;
  for (const RowKind kind : {RowKind::kModules, RowKind::kOps, RowKind::kFrameworkOps,
                             RowKind::kScopes, RowKind::kSource}) {
    const bool only_gpus = kind == RowKind::kModules || kind == RowKind::kOps;
    if (Stores(plane, kind) || (only_gpus && plane.kind != Plane::Kind::kGpu)) continue;
    rows[kind].resize(origins);
  }
  return rows;
}

std::vector<DerivedRow> DerivePlane(const Trace& trace, const Labels& labels, uint32_t index,
                                    const Steps& steps, const OpOrigins& origins) {
  const Plane& plane = trace.planes[index];
  std::vector<LabelledTrack> tracks;
  for (size_t t = 0; t < plane.tracks.size(); ++t) {
    if (labels.RunsOps(index, t)) tracks.push_back({&plane, &plane.tracks[t], labels.Of(index, t)});
  }
  Epochs epochs(trace, index, tracks, steps, origins);
  std::map<RowKind, NamesByOrigin> kinds = RowsToDerive(plane, origins.In(index).size());
  std::map<int32_t, std::vector<RowBuilder>> by_unit;
  const auto works = [](const Label& label) { return label.is_op && !label.yields; };
  ForEachInOrder(tracks, works, [&](const LabelledTrack& labelled, uint32_t event) {
    const Track& track = *labelled.track;
    const Label& label = labelled.labels[track.type[event]];
    const auto [builders, is_new] = by_unit.try_emplace(label.unit);
    if (is_new) {
      for (auto& [kind, names] : kinds)
        builders->second.emplace_back(kind, origins.In(index), names);
    }
    const auto track_index = static_cast<uint32_t>(&track - plane.tracks.data());
    const uint32_t origin = origins.IndexOf({index, track_index, event});
    const Epochs::Epoch epoch = epochs.Next(track.start[event], origin);
    for (RowBuilder& builder : builders->second) {
      builder.Add({track.start[event], track.end(event)}, origin, label, epoch);
    }
  });

  std::vector<DerivedRow> rows;
  for (auto& [unit, builders] : by_unit) {
    const std::string name = by_unit.size() > 1 && unit >= 0 ? labels.unit_names()[unit] : "";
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
  if (plane.kind == Plane::Kind::kHost) return std::nullopt;
  const std::string_view name = std::string_view(track.name).substr(0, track.name.find(" - from"));
  const auto* found = std::ranges::find_if(
      kRows, [&](const RowNames& row) { return name == row.title || name == row.older_title; });
  if (found == std::end(kRows)) return std::nullopt;
  return static_cast<RowKind>(found - kRows);
}

std::optional<DerivedRow> DeriveSteps(const Trace& trace, const Steps& steps) {
  const auto stores_steps = [](const Plane& plane) { return Stores(plane, RowKind::kSteps); };
  if (steps.list.empty() || std::ranges::any_of(trace.planes, stores_steps)) return std::nullopt;
  SpanJoiner joiner;
  uint64_t epoch = 0;
  for (const Step& step : steps.list) {
    const std::string name = fmt::format("Step {}{}", step.number, step.cut ? " (cut)" : "");
    const uint32_t number = joiner.Name({.name = name, .long_name = name}, Activity::kStep);
    // The last step's window is an estimate, which may reach beyond the capture.
    const Picos end = std::max(step.window.begin, std::min(step.window.end, trace.end));
    joiner.Add({step.window.begin, end}, {&number, 1}, ++epoch, true);
  }
  DerivedRow row{RowKind::kSteps, 0, std::move(joiner).Finish()};
  row.spans.track.name = steps.inferred ? "Steps (inferred)" : "Steps";
  return row;
}

std::vector<DerivedRow> DeriveOpRows(const Trace& trace, const Labels& labels,
                                     const HostSteps& steps, const OpOrigins& origins) {
  std::vector<std::vector<DerivedRow>> by_plane(trace.planes.size());
  ParallelFor(by_plane.size(), [&](size_t plane) {
    if (origins.In(plane).empty()) return;
    // A host's ops run when the steps' work is done, not when its threads launch it.
    const Steps& own = trace.planes[plane].IsAccelerator() ? steps.On(plane) : steps;
    by_plane[plane] = DerivePlane(trace, labels, plane, own, origins);
  });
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
