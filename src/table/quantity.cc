#include "table/quantity.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace fleetprof {
namespace {

enum class Measure { kNone, kTime, kSize, kCount, kShare };

struct Suffix {
  Measure measure;
  std::string_view spellings;  // In lower case, between spaces.
  double factor;               // To microseconds, bytes, or 1.
};

constexpr Suffix kSuffixes[] = {
    {Measure::kTime, "ns nsec", 1e-3}, {Measure::kTime, "us µs μs usec", 1},
    {Measure::kTime, "ms msec", 1e3},  {Measure::kTime, "s sec secs second seconds", 1e6},
    {Measure::kTime, "min", 60e6},     {Measure::kSize, "b byte bytes", 1},
    {Measure::kSize, "kb k", 1e3},     {Measure::kSize, "mb m", 1e6},
    {Measure::kSize, "gb g", 1e9},     {Measure::kSize, "tb t", 1e12},
    {Measure::kSize, "kib", 0x1p10},   {Measure::kSize, "mib", 0x1p20},
    {Measure::kSize, "gib", 0x1p30},   {Measure::kSize, "tib", 0x1p40},
    {Measure::kCount, "k", 1e3},       {Measure::kCount, "m", 1e6},
    {Measure::kCount, "g", 1e9},       {Measure::kCount, "t", 1e12},
    {Measure::kCount, "p", 1e15},      {Measure::kShare, "%", 0.01}};

bool Spells(const Suffix& suffix, std::string_view word) {
  return std::ranges::count(Split(suffix.spellings, " "), ToLower(word)) > 0;
}

struct Scale {
  Measure measure;
  double factor;
  std::string_view takes;
};

Scale ScaleOf(const TableColumn& column) {
  constexpr std::string_view kTimes = "ns, us, ms or s";
  constexpr Scale kPlain{Measure::kNone, 1, "a plain number"};
  // The name of a rate holds its prefix already, as in gb_per_s.
  if (Contains(column.name, "_per_")) return kPlain;
  switch (column.unit) {
    case Unit::kMicroseconds:
      return {Measure::kTime, 1, kTimes};
    case Unit::kMilliseconds:
      return {Measure::kTime, 1e3, kTimes};
    case Unit::kBytes:
    case Unit::kEstimatedBytes:
      return {Measure::kSize, 1, "B, kB, MB, GB, KiB, MiB or GiB"};
    case Unit::kShare:
      return {Measure::kShare, 1, "% or a fraction"};
    case Unit::kNumber:
    case Unit::kCount:
    case Unit::kLargeCount:
      return {Measure::kCount, 1, "a plain number, or k, M, G or T"};
    default:
      return kPlain;
  }
}

// Only whole groups of three digits count, so that a decimal comma is not taken for a separator.
std::string WithoutSeparators(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr size_t kGroup = 3;
  std::string plain(text.substr(text.starts_with('+') ? 1 : 0));
  const size_t first = plain.starts_with('-') ? 1 : 0;
  const auto digits_from = [&](size_t at) {
    return std::min(plain.find_first_not_of(kDigits, at), plain.size()) - at;
  };
  const size_t leading = digits_from(first);
  if (leading == 0 || leading > kGroup || plain[first] == '0') return plain;
  for (size_t at = first + leading;
       at < plain.size() && (plain[at] == ',' || plain[at] == '_') && digits_from(at + 1) == kGroup;
       at += kGroup) {
    plain.erase(at, 1);
  }
  return plain;
}

// The page shows at least three digits, unless it shows a decimal point.
double HalfOfLastDigit(std::string_view digits, double number) {
  if (number == 0 || digits.find_first_of("eE") != std::string_view::npos) return 0;
  const size_t point = digits.find('.');
  const double place = point == std::string_view::npos
                           ? std::min(0.0, std::floor(std::log10(std::abs(number))) - 2)
                           : -static_cast<double>(digits.size() - point - 1);
  return std::pow(10, place) / 2;
}

}  // namespace

bool IsUnit(std::string_view word) {
  return std::ranges::any_of(kSuffixes, [&](const Suffix& each) { return Spells(each, word); });
}

absl::StatusOr<Quantity> ParseQuantity(std::string_view text, const TableColumn& column) {
  const std::string plain = WithoutSeparators(text);
  double number = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
  const std::string_view digits(plain.data(), end);
  const std::string_view unit = Trim(std::string_view(plain).substr(digits.size()));
  if (error != std::errc() || !std::isfinite(number) || unit.find_first_of(",._-0123456789") == 0) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not a number, such as 0.5 or 1,500", text));
  }
  if (unit.empty()) return Quantity{number, false, 0};
  const Scale scale = ScaleOf(column);
  for (const Suffix& suffix : kSuffixes) {
    if (suffix.measure != scale.measure || !Spells(suffix, unit)) continue;
    const double factor = suffix.factor / scale.factor;
    return Quantity{number * factor, true, HalfOfLastDigit(digits, number) * factor};
  }
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not a unit of {}, which takes {}", unit, column.name, scale.takes));
}

}  // namespace fleetprof
