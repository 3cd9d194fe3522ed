// A table, or some of its rows, for a reader that formats the cells itself.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/status.h"
#include "table/table.h"

namespace fleetprof {

struct ColumnarTable;

// A list of {"name", "unit", "meaning", "detail"}.
std::string ColumnsToJson(const Table& table);

// From its name in that list.
std::optional<Unit> UnitNamed(std::string_view name);

// {"columns", "rows"}, which the viewer's DataTable shows.
std::string ToDescribedJson(const Table& table);

// It is called from one thread at a time.
using TextSink = std::function<absl::Status(std::string_view text)>;

SpillVector<size_t> EveryRow(const Table& table);

// As ToCsv and ToJson, but in pieces, of those with these indexes. They fail as `sink` does.
absl::Status WriteCsv(const Table& table, std::span<const size_t> rows, const TextSink& sink);
absl::Status WriteJson(const Table& table, std::span<const size_t> rows, const TextSink& sink);

// The same text, of all rows.
absl::Status WriteWholeCsv(const ColumnarTable& table, const TextSink& sink);
absl::Status WriteWholeJson(const ColumnarTable& table, const TextSink& sink);

std::string ToJson(const Table& table, std::span<const size_t> rows);

}  // namespace fleetprof
