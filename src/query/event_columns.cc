#include "query/event_columns.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <bit>

#include "base/parallel.h"
#include "query/tables.h"

namespace fleetprof::sql {
namespace {

using Run = EventList::Run;

// `read_run(events, first_row, words, is_valid)` gives rows of one track.
template <typename ReadRun>
TypedColumn::Reader ByRun(const EventList& list, ReadRun read_run) {
  return [&list, read_run](size_t first, std::span<int64_t> words, bool* is_valid) {
    auto run = std::ranges::upper_bound(list.runs(), first, {}, &Run::position) - 1;
    for (size_t done = 0; done < words.size(); ++run) {
      const size_t skipped = first + done - run->position;
      const size_t count = std::min(run->size - skipped, words.size() - done);
      read_run(*run->events, run->first_row + skipped, words.subspan(done, count), is_valid + done);
      done += count;
    }
  };
}

// `value_of(events, row)` gives an optional number. Each run gets a copy, so it may keep state.
template <typename ValueOf>
TypedColumn::Reader ByRow(const EventList& list, ValueOf value_of) {
  return ByRun(list,
               [=](TrackEvents& events, size_t row, std::span<int64_t> words, bool* is_valid) {
                 ValueOf own = value_of;
                 for (size_t i = 0; i < words.size(); ++i) {
                   const auto value = own(events, row + i);
                   is_valid[i] = value.has_value();
                   if (value) words[i] = std::bit_cast<int64_t>(*value);
                 }
               });
}

// The column is a constant, so that each gets a loop of its own.
template <EventColumn kColumn>
TypedColumn::Reader Times(const EventList& list) {
  return ByRow(list,
               [](TrackEvents& events, size_t row) { return TimeValue(events, row, kColumn); });
}

template <EventColumn kColumn>
TypedColumn::Reader Counts(const EventList& list) {
  return ByRow(list,
               [](TrackEvents& events, size_t row) { return CountValue(events, row, kColumn); });
}

TypedColumn::Reader NumberReader(const EventList& list, EventColumn column) {
  switch (column) {
    case kStartMs:
      return Times<kStartMs>(list);
    case kEndMs:
      return Times<kEndMs>(list);
    case kDurationUs:
      return Times<kDurationUs>(list);
    case kSelfUs:
      return Times<kSelfUs>(list);
    case kOccurrences:
      return Counts<kOccurrences>(list);
    case kExecutions:
      return Counts<kExecutions>(list);
    case kStep:
      return ByRow(list, [finder = StepFinder()](TrackEvents& events, size_t row) mutable {
        return finder.NumberOf(events, row);
      });
    default:
      return ByRow(list, [](TrackEvents& events, size_t row) {
        return std::optional<int64_t>(events.ids().begin + row);
      });
  }
}

// The codes of one text column, by track and type of event. Only texts that are in use get one.
class CodesByType {
 public:
  CodesByType(const EventList& list, EventColumn column) : column_(column) {
    for (const Run& run : list.runs()) {
      const TrackEvents& events = *run.events;
      std::vector<int32_t>& codes = codes_[KeyOf(events)];
      codes.resize(IsOfTrack(column) ? 1 : events.plane().types.size(), kUnused);
      if (IsOfTrack(column)) {
        Use(events, 0, codes);
      } else if (std::cmp_equal(run.size, events.ids().size())) {
        for (const uint32_t type : events.track().types_used) Use(events, type, codes);
      } else {
        for (size_t i = 0; i < run.size; ++i) {
          Use(events, events.TypeIndexOf(run.first_row + i), codes);
        }
      }
    }
  }

  bool has_nulls() const { return has_nulls_; }
  std::shared_ptr<const TextCodes> texts() const { return texts_; }

  void Read(const TrackEvents& events, size_t row, std::span<int64_t> words, bool* is_valid) const {
    const int32_t* const codes = codes_.at(KeyOf(events)).data();
    // Many a column is empty in a whole profile, as `device` is on a CPU.
    if (IsOfTrack(column_) || texts_->texts().empty()) {
      const int32_t code = IsOfTrack(column_) ? codes[0] : kNone;
      std::ranges::fill(words, code);
      std::fill_n(is_valid, words.size(), code != kNone);
      return;
    }
    const uint32_t* const types = events.track().type.begin();
    const size_t timed = events.track().size();
    for (size_t i = 0; i < words.size(); ++i) {
      const int32_t code = codes[row + i < timed ? types[row + i] : events.TypeIndexOf(row + i)];
      words[i] = code;
      is_valid[i] = code != kNone;
    }
  }

 private:
  static constexpr int32_t kNone = -1;
  static constexpr int32_t kUnused = -2;

  // A plane's tracks of one role give their types the same texts.
  using Key = std::pair<const void*, TrackRole>;
  Key KeyOf(const TrackEvents& events) const {
    if (IsOfTrack(column_)) return {&events, events.track().role};
    return {&events.plane(), events.track().role};
  }

  void Use(const TrackEvents& events, uint32_t type, std::vector<int32_t>& codes) {
    if (codes[type] != kUnused) return;
    std::string digits;
    const std::optional<std::string_view> text = TextValue(events, type, column_, digits);
    codes[type] = text ? static_cast<int32_t>(texts_->CodeOf(*text)) : kNone;
    has_nulls_ = has_nulls_ || !text;
  }

  EventColumn column_;
  absl::flat_hash_map<Key, std::vector<int32_t>> codes_;
  std::shared_ptr<TextCodes> texts_ = std::make_shared<TextCodes>();
  bool has_nulls_ = false;
};

TypedColumn ColumnOf(const EventList& list, const NamedEventColumn& named, bool has_aggregated) {
  const auto& [name, column] = named;
  const ValueType type = TypeOfEventColumn(column);
  if (type != ValueType::kCategory) {
    const bool may_have_nulls = column == kStep || column == kExecutions ||
                                (has_aggregated && (column == kStartMs || column == kEndMs));
    return {name, type, NumberReader(list, column), may_have_nulls};
  }
  const auto codes = std::make_shared<const CodesByType>(list, column);
  return {name, type, ByRun(list, std::bind_front(&CodesByType::Read, codes)), codes->has_nulls(),
          codes->texts()};
}

}  // namespace

void EventList::Add(IdRange ids) {
  while (ids.size() > 0) {
    TrackEvents& events = index_->TrackOf(ids.begin);
    const size_t row = ids.begin - events.ids().begin;
    const int64_t count = ids.Within(events.ids()).size();
    const bool goes_on = !runs_.empty() && runs_.back().events == &events &&
                         runs_.back().first_row + runs_.back().size == row;
    if (!goes_on) runs_.push_back({&events, row, 0, size()});
    runs_.back().size += count;
    ids.begin += count;
  }
}

ValueType TypeOfEventColumn(EventColumn column) {
  const ValueType type = TypeOf(EventsSchema().columns[column]);
  return type == ValueType::kText ? ValueType::kCategory : type;
}

std::optional<ColumnarTable> ColumnsOf(const EventList& list,
                                       std::span<const NamedEventColumn> columns) {
  absl::flat_hash_set<TrackEvents*> distinct;
  for (const Run& run : list.runs()) distinct.insert(run.events);
  std::vector<TrackEvents*> tracks(distinct.begin(), distinct.end());
  bool has_aggregated = false;
  for (const TrackEvents* events : tracks) {
    for (const AggregatedEvent& total : events->track().aggregated) {
      if (total.occurrences > INT64_MAX) return std::nullopt;
      has_aggregated = true;
    }
  }
  if (std::ranges::count(columns, kSelfUs, &NamedEventColumn::column) > 0) {
    std::ranges::sort(tracks, std::greater(), [](auto* events) { return events->ids().size(); });
    ParallelFor(tracks.size(), [&](size_t t) { tracks[t]->MeasureSelfTimes(); });
  }
  ColumnarTable table{list.size(), std::vector<TypedColumn>(columns.size())};
  ParallelFor(columns.size(),
              [&](size_t c) { table.columns[c] = ColumnOf(list, columns[c], has_aggregated); });
  return table;
}

}  // namespace fleetprof::sql
