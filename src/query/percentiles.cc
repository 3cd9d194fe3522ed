#include <algorithm>
#include <cmath>

#include "query/tables.h"

namespace fleetprof::sql {
namespace {

// SQLite zeroes it, and allocates the values, so that they count against its limit on memory.
struct Sample {
  double* values;
  size_t size;
  size_t capacity;
  double percent;
};

bool IsNumber(sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

bool MakeRoom(Sample& sample) {
  if (sample.size < sample.capacity) return true;
  const size_t capacity = 16 + sample.capacity * 3 / 2;
  void* grown = sqlite3_realloc64(sample.values, capacity * sizeof(double));
  if (grown == nullptr) return false;
  sample.values = static_cast<double*>(grown);
  sample.capacity = capacity;
  return true;
}

void Add(sqlite3_context* call, int count, sqlite3_value** arguments) {
  const double percent = count == 1 ? 50 : sqlite3_value_double(arguments[1]);
  if (count == 2 && !(IsNumber(arguments[1]) && percent >= 0 && percent <= 100)) {
    return sqlite3_result_error(call, "percentile(x, p) needs a p from 0 to 100", -1);
  }
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  if (!IsNumber(arguments[0])) {
    return sqlite3_result_error(call, "median and percentile take only numbers", -1);
  }
  auto* sample = static_cast<Sample*>(sqlite3_aggregate_context(call, sizeof(Sample)));
  if (sample == nullptr || !MakeRoom(*sample)) return sqlite3_result_error_nomem(call);
  sample->values[sample->size++] = sqlite3_value_double(arguments[0]);
  sample->percent = percent;
}

// Interpolates between the two nearest values.
void Finish(sqlite3_context* call) {
  const auto* sample = static_cast<const Sample*>(sqlite3_aggregate_context(call, 0));
  if (sample == nullptr || sample->size == 0) return;
  const std::span values(sample->values, sample->size);
  const double rank = sample->percent / 100 * static_cast<double>(values.size() - 1);
  const auto lower = values.begin() + static_cast<ptrdiff_t>(rank);
  std::ranges::nth_element(values, lower);
  const double beyond = rank - std::floor(rank);
  sqlite3_result_double(
      call,
      beyond == 0 ? *lower : std::lerp(*lower, *std::min_element(lower + 1, values.end()), beyond));
  sqlite3_free(sample->values);
}

}  // namespace

int RegisterPercentiles(sqlite3* db) {
  const auto add = [db](const char* name, int arguments) {
    return sqlite3_create_function(db, name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                                   nullptr, Add, Finish);
  };
  const int code = add("median", 1);
  return code == SQLITE_OK ? add("percentile", 2) : code;
}

}  // namespace fleetprof::sql
