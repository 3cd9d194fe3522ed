#include "server/sent_rows.h"

#include <nlohmann/json.hpp>

#include "store/digests.h"

namespace fleetprof {
namespace {

struct SentPart {
  absl::StatusOr<Rows> rows;
  size_t bytes = 0;
};

absl::StatusOr<Rows> ParseRows(const std::string& text) {
  const absl::Status malformed = absl::InvalidArgumentError(
      "expected a list of rows, each a list of texts, numbers, flags and nulls");
  const auto list = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!list.is_array()) return malformed;
  Rows rows;
  for (const nlohmann::json& row : list) {
    if (!row.is_array()) return malformed;
    Cells& cells = rows.emplace_back();
    cells.reserve(row.size());
    for (const nlohmann::json& cell : row) {
      if (cell.is_structured()) return malformed;
      cells.push_back(cell.is_string()            ? Cell(cell.get_ref<const std::string&>())
                      : cell.is_boolean()         ? Cell(cell.get<bool>())
                      : cell.is_number_unsigned() ? Cell(cell.get<uint64_t>())
                      : cell.is_number_integer()  ? Cell(cell.get<int64_t>())
                      : cell.is_number()          ? Cell(cell.get<double>())
                                                  : Cell());
    }
  }
  return rows;
}

// With the failure that `make` gave, if it was called, and which is then not kept.
template <typename Make>
std::shared_ptr<const SentPart> PartOf(ResultCache& parts, const std::string& id,
                                       const Make& make) {
  auto part = parts.Get<SentPart>(id, "", make, &SentPart::bytes);
  parts.ForgetIf<SentPart>(id, [](const SentPart& kept) { return !kept.rows.ok(); });
  return part;
}

}  // namespace

absl::StatusOr<std::string> SentRows::Keep(const std::string& json) {
  constexpr size_t kIdLength = 32;
  constexpr size_t kBytesOfEntry = 4096;
  std::string id = ToHex(Sha256(json)).substr(0, kIdLength);
  const auto parse = [&] {
    SentPart part{ParseRows(json), kBytesOfEntry + json.size()};
    if (!part.rows.ok()) return part;
    for (const Cells& row : *part.rows) part.bytes += sizeof(Cells) + row.size() * sizeof(Cell);
    return part;
  };
  FP_RETURN_IF_ERROR(PartOf(parts_, id, parse)->rows.status());
  return id;
}

absl::StatusOr<Table> SentRows::Join(std::vector<TableColumn> columns,
                                     std::span<const std::string> parts) {
  Table table{.columns = std::move(columns)};
  size_t bytes = 0;
  for (const std::string& id : parts) {
    const std::shared_ptr<const SentPart> part = PartOf(parts_, id, [] {
      return SentPart{absl::AbortedError("the rows are no longer kept; send them again")};
    });
    FP_RETURN_IF_ERROR(part->rows.status());
    bytes += part->bytes;
    if (bytes > kMostBytes) return absl::InvalidArgumentError("the rows take more than 256 MiB");
    for (const Cells& row : *part->rows) {
      if (row.size() != table.columns.size()) {
        return absl::InvalidArgumentError("a row must have a cell for each column");
      }
      table.rows.push_back(row);
    }
  }
  return table;
}

}  // namespace fleetprof
