#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "query/event_order.h"
#include "query/event_values.h"
#include "query/tables.h"

namespace fleetprof::sql {
namespace {

double ShareLeft(int column, bool is_equality) {
  if (!is_equality) {
    return column == kId || column == kStartMs || column == kEndMs || column == kStep ? 0.2 : 1;
  }
  switch (column) {
    case kId:
      return 1e-7;
    case kStartMs:
      return 1e-5;
    case kName:
    case kOp:
    case kLongName:
      return 1e-3;
    case kStep:
    case kTrack:
      return 0.02;
    default:
      return column == kHost || column == kDevice || TypeTextOf(column) ? 0.2 : 1;
  }
}

// All that the constraints say about which events are wanted.
struct Search {
  IdRange ids;
  std::optional<std::string> device;
  std::optional<std::string> track;
  std::optional<TypeText> type_text;
  std::string text;
  bool is_timed = false;
  double first_ms = -HUGE_VAL;
  double last_ms = HUGE_VAL;
  std::optional<StepRange> steps;

  void Add(const Constraint& constraint, const EventIndex& events) {
    const int column = constraint.column;
    if (column == kId) ids = ids.Between(constraint.low, constraint.high);
    if (column == kHost) ids = ids.Within(events.IdsOfHost(constraint.text));
    if (column == kDevice) device = constraint.text;
    if (column == kTrack) track = constraint.text;
    if (column == kStartMs) first_ms = std::max(first_ms, constraint.low);
    if (column == kStartMs || column == kEndMs) last_ms = std::min(last_ms, constraint.high);
    if (column == kStep) AddSteps(constraint.low, constraint.high);
    is_timed = is_timed || column == kStartMs || column == kEndMs || column == kStep;
    const std::optional<TypeText> which = TypeTextOf(column);
    if (which && (!type_text || which < type_text)) {
      type_text = which;
      text = constraint.text;
    }
  }

  void AddSteps(double low, double high) {
    constexpr double kExact = 0x1p53;
    if (!steps) steps.emplace();
    if (std::abs(low) < kExact) steps->first = std::max<int64_t>(steps->first, std::llround(low));
    if (std::abs(high) < kExact) steps->last = std::min<int64_t>(steps->last, std::llround(high));
  }

  // Those of the track's events that may be wanted.
  IdRange IdsIn(const TrackEvents& events) const {
    if (device && device != DeviceOf(events.plane())) return {};
    if (track && track != events.track().name) return {};
    if (!is_timed) return ids.Within(events.ids());
    const Interval window = steps ? events.SpanOf(*steps) : Interval{INT64_MIN, INT64_MAX};
    const Column<Picos>& starts = events.track().start;
    const auto id_after = [&](const auto& holds) {
      return events.ids().begin + (std::ranges::partition_point(starts, holds) - starts.begin());
    };
    return ids.Within(
        {id_after([&](Picos at) { return at < window.begin || events.SessionMs(at) < first_ms; }),
         id_after([&](Picos at) { return at < window.end && events.SessionMs(at) <= last_ms; })});
  }
};

class EventCursor final : public Cursor {
 public:
  explicit EventCursor(Context& context) : context_(context) {}

  absl::Status Start(const Scan& scan) override {
    FP_ASSIGN_OR_RETURN(events_, context_.Events());
    search_ = {.ids = events_->ids()};
    for (const Constraint& constraint : scan.constraints) search_.Add(constraint, *events_);
    ordered_.reset();
    if (!scan.order.empty()) Order(scan);
    next_ = ordered_ ? 0 : search_.ids.begin;
    TakeNextRun();
    return absl::OkStatus();
  }

  absl::Status Next() override {
    if (++run_.positions.begin == run_.positions.end) {
      TakeNextRun();
    } else if (run_.listed != nullptr) {
      // Listed rows lie far apart, so each would wait for the memory.
      constexpr int64_t kAhead = 8;
      run_.events->Prefetch(
          run_.RowAt(std::min(run_.positions.begin + kAhead, run_.positions.end - 1)));
    }
    return absl::OkStatus();
  }

  bool Done() const override { return run_.positions.size() == 0; }
  absl::StatusOr<int64_t> RowId() const override { return Id(); }

  absl::Status Read(int column, sqlite3_context* result) override {
    const size_t row = Row();
    TrackEvents& track = *run_.events;
    if (column == kId) {
      sqlite3_result_int64(result, Id());
    } else if (column >= kStartMs && column <= kSelfUs) {
      if (const auto time = TimeValue(track, row, column)) sqlite3_result_double(result, *time);
    } else if (column == kStep) {
      if (const auto step = steps_.NumberOf(track, row)) sqlite3_result_int64(result, *step);
    } else if (column == kOccurrences || column == kExecutions) {
      if (const auto count = CountValue(track, row, column)) SetUnsigned(result, *count);
    } else {
      ReadText(track, track.TypeIndexOf(row), column, result);
    }
    return absl::OkStatus();
  }

 private:
  // The last one of a column, which the next row often has too.
  struct KnownText {
    const TrackEvents* track = nullptr;
    uint32_t type = 0;
    std::optional<std::string_view> text;
    std::string digits;
  };

  size_t Row() const { return run_.RowAt(run_.positions.begin); }

  int64_t Id() const { return run_.events->ids().begin + static_cast<int64_t>(Row()); }

  void ReadText(const TrackEvents& track, uint32_t type, int column, sqlite3_context* result) {
    KnownText& known = texts_[column];
    if (known.track != &track || known.type != type) {
      known.digits.clear();
      known.text = TextValue(track, type, column, known.digits);
      known.track = &track;
      known.type = type;
    }
    if (known.text)
      SetText(result, *known.text, known.digits.empty() ? SQLITE_STATIC : SQLITE_TRANSIENT);
  }

  void TakeNextRun() {
    if (!ordered_) {
      run_ = FindRunFrom(next_);
    } else {
      run_ = next_ < std::ssize(ordered_->runs) ? ordered_->runs[next_++] : EventRun();
    }
  }

  void Order(const Scan& scan) {
    std::vector<EventRun> runs;
    int64_t id = search_.ids.begin;
    for (EventRun run; (run = FindRunFrom(id)).events != nullptr;) runs.push_back(run);
    if ((scan.columns_read >> kSelfUs & 1) != 0) {
      ParallelFor(runs.size(), [&](size_t r) { runs[r].events->MeasureSelfTimes(); });
    }
    ordered_ = OrderEvents(runs, scan.order);
  }

  // The first track from `id` on that has wanted events, past which it moves `id`.
  EventRun FindRunFrom(int64_t& id) {
    while (id < search_.ids.end) {
      TrackEvents& track = events_->TrackOf(id);
      id = track.ids().end;
      const IdRange ids = search_.IdsIn(track);
      EventRun run{&track, nullptr, {ids.begin - track.ids().begin, ids.end - track.ids().begin}};
      // For a few events, SQLite's own check is cheaper than an index of the whole track.
      constexpr int64_t kFew = 16;
      if (search_.type_text && run.positions.size() > kFew) NarrowToText(run);
      if (run.positions.size() > 0) return run;
    }
    return {};
  }

  void NarrowToText(EventRun& run) const {
    const std::span<const uint32_t> rows = run.events->RowsWith(*search_.type_text, search_.text);
    const auto position = [&](int64_t row) {
      return std::lower_bound(rows.begin(), rows.end(), row) - rows.begin();
    };
    run = {run.events, rows.data(), {position(run.positions.begin), position(run.positions.end)}};
  }

  Context& context_;
  EventIndex* events_ = nullptr;
  Search search_;
  StepFinder steps_;
  std::array<KnownText, kExecutions + 1> texts_;
  std::optional<OrderedEvents> ordered_;
  int64_t next_ = 0;  // An index of its runs if there is an order, else an id.
  EventRun run_;      // From the current event on.
};

}  // namespace

const SqlTable& EventsSchema() {
  static const auto* const schema = new SqlTable{
      "events",
      "Every event that the files hold",
      {{"id", Unit::kNumber, "Counts from 0, and is the same for the same files"},
       {"host", Unit::kText, "Named by its file"},
       {"device", Unit::kText, "Such as `TPU:0`; null on the host's own threads"},
       {"track", Unit::kText, "The thread, the stream or the line of a device"},
       {"name", Unit::kText, "As the timeline shows it"},
       {"start_ms", Unit::kMilliseconds, "On the session's clock, from its first event"},
       {"end_ms", Unit::kMilliseconds, "On the same clock"},
       {"duration_us", Unit::kMicroseconds, "From its start to its end"},
       {"self_us", Unit::kMicroseconds,
        "Its own time less that of the events inside it; for an op, as in `hlo_ops`"},
       {"step", Unit::kNumber, "The step in which it starts"},
       {"kind", Unit::kText, "Such as `compute`, `collective`, `input` or `other`"},
       {"program", Unit::kText, "The compiled program that it belongs to"},
       {"program_id", Unit::kText, "That program's identifier"},
       {"op", Unit::kText, "The op that it runs; null on tracks that only repeat or enclose ops"},
       {"category", Unit::kText, "The op's category, where the file gives one"},
       {"occurrences", Unit::kCount, "1, or how many an aggregated event stands for"},
       {"track_id", Unit::kText, "Tells tracks of one name apart"},
       {"long_name", Unit::kLongText, "The full name, which for a TPU op is its HLO text"},
       {"executions", Unit::kCount,
        "Of its op: as `occurrences`, but 0 for an op's further kernels"}}};
  return *schema;
}

VirtualTable EventsTable(Context& context) {
  return {.schema = &EventsSchema(),
          .usual_rows = 1e7,
          .share_left = ShareLeft,
          .open = [&context] { return std::make_unique<EventCursor>(context); },
          .sorted_by_first_column = true,
          .can_order = [](int column) { return IsText(EventsSchema().columns[column]); }};
}

}  // namespace fleetprof::sql
