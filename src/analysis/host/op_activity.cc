#include "analysis/host/op_activity.h"

namespace fleetprof {

void BusySpans::Add(Interval span, const Windows& windows) {
  windows_ = &windows;
  // Most ops lie in a loop, which covers them already.
  if (!spans_.empty() && span.begin >= spans_.back().begin && span.end <= spans_.back().end) return;
  const bool is_inside = windows.list.size() == 1 && span.begin >= windows.list[0].begin &&
                         span.end <= windows.list[0].end;
  if (is_inside) return spans_.push_back(span);
  windows.Clip(span, [&](size_t, Interval part) { spans_.push_back(part); });
}

void BusySpans::Add(const BusySpans& other) {
  const auto added = spans_.insert(spans_.end(), other.spans_.begin(), other.spans_.end());
  std::ranges::inplace_merge(spans_, added, {}, &Interval::begin);
  if (other.windows_ != nullptr) windows_ = other.windows_;
  totals_ += other.totals_;
}

double BusySpans::Extent() const {
  std::optional<Interval> hull;
  for (const Interval span : spans_) Extend(hull, span);
  return hull ? static_cast<double>(windows_->Overlap(*hull)) : 0;
}

int32_t DeviceOf(const HostModel& model, const LabelledTrack& labelled, uint32_t type) {
  if (labelled.plane->kind != Plane::Kind::kHost) return 0;
  const bool is_compiled = model.ops[labelled.labels[type].op].place == Op::Place::kDevice;
  return is_compiled ? std::max(labelled.plane->types[type].device_ordinal, kHostItself + 1)
                     : kHostItself;
}

OpActivity FindOpActivity(const HostSlice& host, const LabelledTrack& labelled) {
  OpActivity activity;
  const bool is_stream = labelled.plane->kind == Plane::Kind::kGpu;
  if (!is_stream && labelled.plane->kind != Plane::Kind::kHost) return activity;
  if (!labelled.HasLabel([](const Label& label) { return label.op != kNoOp; })) return activity;
  const Track& track = *labelled.track;
  std::vector<BusySpans*> by_type(labelled.labels.size());
  std::span<const Overrun> overruns = track.overruns;
  bool only_calls = true;
  for (size_t i = 0; i < track.size(); ++i) {
    const Label& label = labelled.LabelOf(i);
    if (label.op == kNoOp) continue;
    BusySpans*& spans = by_type[track.type[i]];
    if (spans == nullptr) {
      const int32_t device = DeviceOf(host.model, labelled, track.type[i]);
      spans = &activity[device];
      only_calls = only_calls && (device != kHostItself || labelled.TypeOf(i).is_eager_call);
    }
    Interval span = labelled.SpanOf(i);
    if (!overruns.empty() && overruns[0].event == i) {
      span.end += overruns[0].length;
      overruns = overruns.subspan(1);
    }
    spans->Add(span, host.WindowOf(labelled.plane_index, label));
  }
  // A thread that only makes eager calls is running Python between them.
  if (only_calls) activity.erase(kHostItself);
  for (size_t i = 0; is_stream && !host.steps && i < track.aggregated.size(); ++i)
    activity[0].AddTotal(track.aggregated[i].duration);
  return activity;
}

}  // namespace fleetprof
