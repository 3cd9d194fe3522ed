#include <algorithm>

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

class ArgumentCursor final : public Cursor {
 public:
  explicit ArgumentCursor(Context& context) : context_(context) {}

  absl::Status Start(std::span<const Constraint> constraints) override {
    FP_ASSIGN_OR_RETURN(events_, context_.Events());
    ids_ = events_->ids();
    name_.reset();
    for (const Constraint& constraint : constraints) {
      if (constraint.column == kArgumentName) name_ = constraint.text;
      if (constraint.column == kEventId) ids_ = ids_.Between(constraint.low, constraint.high);
    }
    position_ = 0;
    checked_plane_ = nullptr;
    return Seek();
  }

  absl::Status Next() override {
    ++position_;
    return Seek();
  }

  bool Done() const override { return ids_.size() == 0; }
  int64_t RowId() const override { return ids_.begin << kPositionBits | position_; }

  absl::Status Read(int column, sqlite3_context* result) override {
    if (column == kEventId) {
      sqlite3_result_int64(result, ids_.begin);
      return absl::OkStatus();
    }
    FP_ASSIGN_OR_RETURN(const auto entries, events_->ArgumentsOf(ids_.begin));
    if (column == kArgumentName) SetText(result, entries[position_].name, SQLITE_TRANSIENT);
    if (column == kValue) SetValue(result, entries[position_].value);
    return absl::OkStatus();
  }

 private:
  static constexpr int kPositionBits = 28;

  // Stays on a wanted argument, or goes to the next.
  absl::Status Seek() {
    constexpr int64_t kEventsBetweenChecks = 4096;
    for (; SkipPlanesWithoutName(); ++ids_.begin, position_ = 0) {
      if (ids_.begin % kEventsBetweenChecks == 0) FP_RETURN_IF_ERROR(context_.CheckLimits());
      FP_ASSIGN_OR_RETURN(const auto entries, events_->ArgumentsOf(ids_.begin));
      for (; position_ < std::ssize(entries); ++position_) {
        if (!name_ || entries[position_].name == *name_) return absl::OkStatus();
      }
    }
    return absl::OkStatus();
  }

  // Returns whether any event is left.
  bool SkipPlanesWithoutName() {
    // Asking a plane costs more than reading one event.
    while (name_ && !name_->empty() && ids_.size() > 1) {
      const TrackEvents& track = events_->TrackOf(ids_.begin);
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
  EventIndex* events_ = nullptr;
  IdRange ids_;  // From the current event on.
  int64_t position_ = 0;
  std::optional<std::string> name_;
  const Plane* checked_plane_ = nullptr;
  bool plane_has_name_ = false;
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
          .sorted_by_first_column = true};
}

int RegisterArgumentFunction(sqlite3* db, Context& context) {
  return sqlite3_create_function(db, "arg", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, &context,
                                 CallArg, nullptr, nullptr);
}

}  // namespace fleetprof::sql
