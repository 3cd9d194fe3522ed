#include "server/http.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/text.h"
#include "base/url.h"

namespace fleetprof {
namespace {

template <typename T>
bool ParseWhole(std::string_view text, T& value) {
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && rest == text.end();
}

}  // namespace

Query::Query(std::string_view text) {
  for (const std::string_view pair : Split(text, "&")) {
    const size_t equals = pair.find('=');
    values_[DecodeParameter(pair.substr(0, equals))] =
        equals == std::string_view::npos ? "" : DecodeParameter(pair.substr(equals + 1));
  }
}

absl::StatusOr<std::string> Query::Text(const std::string& name) const {
  const auto found = values_.find(name);
  if (found != values_.end()) return found->second;
  return absl::InvalidArgumentError(fmt::format("the parameter '{}' is missing", name));
}

absl::StatusOr<double> Query::Number(const std::string& name) const {
  FP_ASSIGN_OR_RETURN(const std::string text, Text(name));
  constexpr double kLargest = 1e19;
  double number = 0;
  if (ParseWhole(text, number) && std::abs(number) <= kLargest) return number;
  return absl::InvalidArgumentError(fmt::format("{}: '{}' is not a number in range", name, text));
}

absl::StatusOr<uint32_t> Query::Index(const std::string& name) const {
  FP_ASSIGN_OR_RETURN(const std::string text, Text(name));
  return ParseIndex(text, name);
}

absl::StatusOr<uint32_t> ParseIndex(std::string_view text, std::string_view parameter) {
  uint32_t index = 0;
  if (ParseWhole(text, index)) return index;
  return absl::InvalidArgumentError(fmt::format("{}: '{}' is not a whole number", parameter, text));
}

}  // namespace fleetprof
