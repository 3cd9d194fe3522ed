#include "cli/instance_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "store/json_node.h"
#include "table/width.h"

namespace fleetprof::cli {
namespace {

using Row = std::array<std::string, 4>;

std::string CellOf(const std::string& text) { return text.empty() ? "-" : ToPrintable(text); }

std::string TextOrNull(const std::string& text) {
  return text.empty() ? "null" : JsonQuote(ToValidUtf8(text));
}

}  // namespace

std::string InstanceTable(std::span<const deploy::Instance> instances) {
  std::vector<Row> rows = {{"Log_Directory", "URL", "Name", "Zone"}, {}};
  for (const deploy::Instance& each : instances) {
    const std::string url = each.running() ? each.url : "(" + each.status + ")";
    rows.push_back({CellOf(each.log_directory), CellOf(url), CellOf(each.name), CellOf(each.zone)});
  }
  for (size_t column = 0; column < Row().size(); ++column) {
    size_t width = rows[0][column].size() + 2;
    for (const Row& row : rows) width = std::max(width, TextWidth(row[column]));
    rows[1][column].assign(width, '-');
    if (column + 1 == Row().size()) break;
    for (Row& row : rows) row[column].append(width - TextWidth(row[column]), ' ');
  }
  std::string text;
  for (const Row& row : rows) text += fmt::format("{}\n", fmt::join(row, "  "));
  return text;
}

std::string InstanceJson(const deploy::Instance& instance) {
  return fmt::format(R"({{"log_directory": {}, "url": {}, "name": {}, "zone": {}, "status": {}}})",
                     TextOrNull(instance.log_directory), TextOrNull(instance.url),
                     TextOrNull(instance.name), TextOrNull(instance.zone),
                     TextOrNull(instance.status));
}

std::string InstancesJson(std::span<const deploy::Instance> instances) {
  std::vector<std::string> objects;
  std::ranges::transform(instances, std::back_inserter(objects), InstanceJson);
  return objects.empty() ? "[]" : fmt::format("[\n  {}\n]", fmt::join(objects, ",\n  "));
}

}  // namespace fleetprof::cli
