#include "server/timeline/run_encoding.h"

#include <fmt/format.h>

namespace fleetprof {
namespace {

constexpr size_t kLongestLabel = 160;

std::string Shortened(std::string_view name) {
  if (name.size() <= kLongestLabel) return std::string(name);
  size_t end = kLongestLabel;
  while (end > 0 && (name[end] & 0xc0) == 0x80) --end;
  return std::string(name.substr(0, end)) + "…";
}

}  // namespace

void AppendNumbers(std::string& list, std::initializer_list<uint64_t> numbers) {
  for (const uint64_t number : numbers) {
    if (!list.empty()) list += ',';
    const fmt::format_int digits(number);
    list.append(digits.data(), digits.size());
  }
}

uint32_t RunEncoder::StyleOf(const PixelRun& run) {
  const bool is_named = run.type != nullptr && run.width >= least_named_width_;
  const std::string_view name = is_named ? run.type->name : std::string_view();
  const auto [entry, is_new] =
      indexes_.try_emplace(std::tuple(name, run.activity, run.matches), styles_.size());
  if (is_new) styles_.push_back(Json::array({Shortened(name), NameOf(run.activity), run.matches}));
  return entry->second;
}

std::string RunEncoder::Encode(std::span<const PixelRun> runs) {
  std::string list;
  uint32_t x = 0;
  for (const PixelRun& run : runs) {
    AppendNumbers(list, {run.x - x, run.width, StyleOf(run), run.count});
    x = run.x + run.width;
  }
  return list;
}

std::string RunEncoder::SlicesJson(std::span<const std::string> lists) const {
  std::string rows;
  for (const std::string& list : lists) rows += (rows.empty() ? "[" : ",[") + list + ']';
  return fmt::format(R"({{"styles":{},"rows":[{}]}})", Dump(styles_), rows);
}

}  // namespace fleetprof
