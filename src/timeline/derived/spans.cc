#include "timeline/derived/spans.h"

#include <algorithm>

namespace fleetprof {

uint32_t SpanJoiner::Name(const EventType& type, Activity activity) {
  const uint64_t program = type.program_id.value_or(0);
  if (const auto found = numbers_.find(std::tuple(type.long_name, program, activity));
      found != numbers_.end()) {
    return found->second;
  }
  EventType& kept = result_.names.types.emplace_back(type);
  kept.long_name = Keep(type.long_name);
  kept.name = type.name == type.long_name ? kept.long_name : Keep(type.name);
  kept.program = Keep(type.program);
  result_.activities.push_back(activity);
  latest_.emplace_back();
  return numbers_[std::tuple(kept.long_name, program, activity)] = latest_.size() - 1;
}

std::string_view SpanJoiner::Keep(std::string_view text) {
  return text.empty() ? std::string_view() : result_.names.text->emplace_back(text);
}

void SpanJoiner::Add(Interval op, std::span<const uint32_t> names, uint64_t epoch, bool bounded) {
  for (const uint32_t name : names) {
    Latest& latest = latest_[name];
    Interval* open =
        latest.span != SIZE_MAX && latest.epoch == epoch ? &spans_[latest.span].time : nullptr;
    if (open != nullptr && (latest.op == ops_ || previous_start_ < open->end) &&
        (bounded || (op.begin - open->end) / 2 <= open->length())) {
      open->end = std::max(open->end, op.end);
    } else {
      latest = {.span = spans_.size(), .epoch = epoch};
      spans_.push_back({op, name});
    }
    latest.op = ops_ + 1;
  }
  ++ops_;
  previous_start_ = op.begin;
}

void SpanJoiner::AddKernel(Interval kernel, uint32_t name, uint32_t stream, bool continues) {
  const auto [latest, is_first] = latest_on_stream_.try_emplace(stream);
  if (is_first || !continues || spans_[latest->second].name != name) {
    latest->second = spans_.size();
    spans_.push_back({kernel, name});
  }
  Span& span = spans_[latest->second];
  span.time = Hull(span.time, kernel);
  span.own = std::min(span.own + kernel.length(), kMaxPicos);
}

Spans SpanJoiner::Finish() && {
  const auto order = [](const Span& span) { return std::pair(span.time.begin, -span.time.end); };
  if (!std::ranges::is_sorted(spans_, {}, order)) std::ranges::stable_sort(spans_, {}, order);
  Track& track = result_.track;
  track.start = Column<Picos>(spans_.size());
  track.duration = Column<Picos>(spans_.size());
  track.type = Column<uint32_t>(spans_.size());
  if (!latest_on_stream_.empty()) track.own_duration = Column<Picos>(spans_.size());
  for (size_t i = 0; !spans_.empty(); ++i, spans_.pop_front()) {
    track.start[i] = spans_.front().time.begin;
    track.duration[i] = spans_.front().time.length();
    track.type[i] = spans_.front().name;
    if (!track.own_duration.empty()) track.own_duration[i] = spans_.front().own;
  }
  return std::move(result_);
}

}  // namespace fleetprof
