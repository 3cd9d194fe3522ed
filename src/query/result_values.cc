#include "query/result_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/text.h"

namespace fleetprof::sql {

std::vector<std::string> ColumnNamesOf(sqlite3_stmt* statement) {
  std::vector<std::string> names;
  for (int c = 0; c < sqlite3_column_count(statement); ++c) {
    const char* name = sqlite3_column_name(statement, c);
    if (name == nullptr) throw std::bad_alloc();
    names.push_back(ToValidUtf8(name));
  }
  std::set<std::string> taken(names.begin(), names.end());
  std::set<std::string> seen;
  for (std::string& name : names) {
    if (seen.insert(name).second) continue;
    int number = 2;
    while (!taken.insert(fmt::format("{}:{}", name, number)).second) ++number;
    name += fmt::format(":{}", number);
  }
  return names;
}

std::string TextIn(sqlite3_stmt* statement, int column) {
  const bool is_blob = sqlite3_column_type(statement, column) == SQLITE_BLOB;
  const auto* data = static_cast<const unsigned char*>(sqlite3_column_blob(statement, column));
  const std::span value(data, data == nullptr ? 0 : sqlite3_column_bytes(statement, column));
  return is_blob ? fmt::format("x'{:02x}'", fmt::join(value, ""))
                 : ToValidUtf8({reinterpret_cast<const char*>(data), value.size()});
}

Unit UnitOfNumbers(std::string_view name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (!std::ranges::all_of(name, is_plain) || name.find("_per_") != std::string_view::npos) {
    return Unit::kNumber;
  }
  if (name.ends_with("_us")) return Unit::kMicroseconds;
  if (name.ends_with("_ms")) return Unit::kMilliseconds;
  return name == "bytes" || name.ends_with("_bytes") ? Unit::kBytes : Unit::kNumber;
}

}  // namespace fleetprof::sql
