#include <algorithm>

#include "query/argument_names.h"
#include "query/tables.h"

namespace fleetprof::sql {
namespace {

enum ArgumentColumn { kEventId, kArgumentName, kValue };

void SetValue(sqlite3_context* result, const ArgumentView& argument) {
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, int64_t>) {
          sqlite3_result_int64(result, value);
        } else if constexpr (std::is_same_v<T, uint64_t>) {
          SetUnsigned(result, value);
        } else if constexpr (std::is_same_v<T, double>) {
          sqlite3_result_double(result, value);
        } else if constexpr (std::is_same_v<T, std::string_view>) {
          SetText(result, value, SQLITE_TRANSIENT);
        } else if constexpr (std::is_same_v<T, ArgumentView::Binary>) {
          const char* bytes = value.bytes.empty() ? "" : value.bytes.data();
          sqlite3_result_blob64(result, bytes, value.bytes.size(), SQLITE_TRANSIENT);
        }
      },
      argument.value());
}

constexpr int kPositionBits = 28;

// Goes event by event.
class ArgumentScan {
 public:
  ArgumentScan(Context& context, EventIndex& events, IdRange ids, std::optional<std::string> name)
      : context_(context), events_(events), ids_(ids), name_(std::move(name)) {}

  absl::Status Next() {
    ++position_;
    return !name_ && position_ < count_ ? absl::OkStatus() : Seek();
  }

  bool Done() const { return ids_.size() == 0; }
  int64_t event() const { return ids_.begin; }
  int64_t position() const { return position_; }

 private:
  // Stays on a wanted argument, or goes to the next.
  absl::Status Seek() {
    constexpr int64_t kEventsBetweenChecks = 4096;
    for (; SkipPlanesWithoutName(); ++ids_.begin, position_ = 0) {
      if (ids_.begin % kEventsBetweenChecks == 0) FP_RETURN_IF_ERROR(context_.CheckLimits());
      FP_ASSIGN_OR_RETURN(const auto entries, events_.ArgumentsOf(ids_.begin));
      for (count_ = std::ssize(entries); position_ < count_; ++position_) {
        if (!name_ || entries[position_].name == *name_) return absl::OkStatus();
      }
    }
    return absl::OkStatus();
  }

  // Returns whether any event is left.
  bool SkipPlanesWithoutName() {
    // Asking a plane costs more than reading one event.
    while (name_ && !name_->empty() && ids_.size() > 1) {
      const TrackEvents& track = events_.TrackOf(ids_.begin);
      if (checked_plane_ != &track.plane()) {
        checked_plane_ = &track.plane();
        plane_has_name_ = track.host().trace().details->MayHave(track.plane_index(), *name_);
      }
      if (plane_has_name_) break;
      ids_.begin = track.ids().end;
    }
    return !Done();
  }

  Context& context_;
  EventIndex& events_;
  IdRange ids_;  // From the current event on.
  const std::optional<std::string> name_;
  int64_t position_ = -1;
  int64_t count_ = 0;  // Of the current event's arguments.
  const Plane* checked_plane_ = nullptr;
  bool plane_has_name_ = false;
};

// Goes name by name, and reads an event only for its value.
class ArgumentsByName {
 public:
  ArgumentsByName(RunsByName all, bool is_descending) : all_(std::move(all)) {
    for (const auto& entry : all_) left_.push_back(&entry);
    if (!is_descending) std::ranges::reverse(left_);
  }

  void Next() {
    const NameRun& run = left_.back()->second[run_];
    if (++time_ < run.times) return;
    time_ = 0;
    if (++event_ < run.events) return;
    event_ = 0;
    if (++run_ < left_.back()->second.size()) return;
    run_ = 0;
    left_.pop_back();
  }

  bool Done() const { return left_.empty(); }
  std::string_view name() const { return left_.back()->first; }
  int64_t event() const { return left_.back()->second[run_].first_id + event_; }

  absl::StatusOr<int64_t> PositionIn(std::span<const ArgumentReader::Entry> arguments) const {
    uint32_t seen = 0;
    for (int64_t at = 0; at < std::ssize(arguments); ++at) {
      if (arguments[at].name == name() && seen++ == time_) return at;
    }
    return absl::AbortedError("a file changed while it was being read");
  }

 private:
  const RunsByName all_;
  std::vector<const RunsByName::value_type*> left_;  // The current one is the last.
  size_t run_ = 0;
  uint32_t event_ = 0;
  uint32_t time_ = 0;
};

class ArgumentCursor final : public Cursor {
 public:
  explicit ArgumentCursor(Context& context) : context_(context) {}

  absl::Status Start(const Scan& scan) override {
    FP_ASSIGN_OR_RETURN(events_, context_.Events());
    IdRange ids = events_->ids();
    std::optional<std::string> name;
    for (const Constraint& constraint : scan.constraints) {
      if (constraint.column == kArgumentName) name = constraint.text;
      if (constraint.column == kEventId) ids = ids.Between(constraint.low, constraint.high);
    }
    by_name_.reset();
    if (scan.order.empty() || name) return scan_.emplace(context_, *events_, ids, name).Next();
    FP_ASSIGN_OR_RETURN(RunsByName names, FindArgumentNames(context_, *events_, ids));
    by_name_.emplace(std::move(names), scan.order[0].is_descending);
    return absl::OkStatus();
  }

  absl::Status Next() override {
    if (!by_name_) return scan_->Next();
    by_name_->Next();
    return absl::OkStatus();
  }

  bool Done() const override { return by_name_ ? by_name_->Done() : scan_->Done(); }

  absl::StatusOr<int64_t> RowId() const override {
    if (!by_name_) return Event() << kPositionBits | scan_->position();
    const auto arguments = events_->ArgumentsOf(Event());
    const auto position = arguments.ok() ? by_name_->PositionIn(*arguments) : arguments.status();
    return position.ok() ? absl::StatusOr<int64_t>(Event() << kPositionBits | *position) : position;
  }

  absl::Status Read(int column, sqlite3_context* result) override {
    if (column == kEventId) {
      sqlite3_result_int64(result, Event());
    } else if (column == kArgumentName && by_name_) {
      SetText(result, by_name_->name(), SQLITE_TRANSIENT);
    } else {
      FP_ASSIGN_OR_RETURN(const auto entries, events_->ArgumentsOf(Event()));
      FP_ASSIGN_OR_RETURN(const int64_t at,
                          by_name_ ? by_name_->PositionIn(entries) : scan_->position());
      if (column == kArgumentName) SetText(result, entries[at].name, SQLITE_TRANSIENT);
      if (column == kValue) SetValue(result, entries[at].value);
    }
    return absl::OkStatus();
  }

 private:
  int64_t Event() const { return by_name_ ? by_name_->event() : scan_->event(); }

  Context& context_;
  EventIndex* events_ = nullptr;
  std::optional<ArgumentScan> scan_;
  std::optional<ArgumentsByName> by_name_;  // It takes the scan's place.
};

absl::Status FindArgument(Context& context, sqlite3_value* id_value, sqlite3_value* name,
                          sqlite3_context* result) {
  const int id_type = sqlite3_value_type(id_value);
  if (id_type == SQLITE_NULL || sqlite3_value_type(name) == SQLITE_NULL) return absl::OkStatus();
  if (id_type != SQLITE_INTEGER) {
    return absl::InvalidArgumentError("arg takes an event's id and a name: arg(id, 'flops')");
  }
  FP_ASSIGN_OR_RETURN(EventIndex* const events, context.Events());
  const int64_t id = sqlite3_value_int64(id_value);
  if (id < 0 || id >= events->ids().end) return absl::OkStatus();
  FP_ASSIGN_OR_RETURN(const auto entries, events->ArgumentsOf(id));
  // The event's own arguments come last, and override those that it shares.
  const auto found = std::ranges::find(entries.rbegin(), entries.rend(), TextOf(name),
                                       &ArgumentReader::Entry::name);
  if (found != entries.rend()) SetValue(result, found->value);
  return absl::OkStatus();
}

void CallArg(sqlite3_context* call, int, sqlite3_value** values) {
  Context& context = *static_cast<Context*>(sqlite3_user_data(call));
  const int code =
      Guarded(context, [&] { return FindArgument(context, values[0], values[1], call); });
  if (code != SQLITE_OK) sqlite3_result_error_code(call, code);
}

}  // namespace

const SqlTable& ArgumentsSchema() {
  static const auto* const schema =
      new SqlTable{"arguments",
                   "The arguments of each event, with those that it shares with others of its name",
                   {{"event_id", Unit::kNumber, "The event's `id`"},
                    {"name", Unit::kText, "Such as `flops` or `correlation_id`"},
                    {"value", Unit::kNumber, "A number, a text or a blob, as the file has it"}}};
  return *schema;
}

VirtualTable ArgumentsTable(Context& context) {
  const auto share_left = [](int column, bool is_equality) {
    if (column == kEventId) return is_equality ? 1e-7 : 0.2;
    return column == kArgumentName ? 0.5 : 1;
  };
  return {.schema = &ArgumentsSchema(),
          .usual_rows = 5e7,
          .share_left = share_left,
          .open = [&context] { return std::make_unique<ArgumentCursor>(context); },
          .sorted_by_first_column = true,
          .can_order = [](int column) { return column == kArgumentName; }};
}

int RegisterArgumentFunction(sqlite3* db, Context& context) {
  return sqlite3_create_function(db, "arg", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, &context,
                                 CallArg, nullptr, nullptr);
}

}  // namespace fleetprof::sql
