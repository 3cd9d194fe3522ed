#include "capture/advanced_option.h"

#include <fmt/core.h>

#include <charconv>

#include "base/text.h"

namespace fleetprof {
namespace {

absl::StatusOr<ProfileOptions::Value> ParseValue(std::string_view text) {
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
    return std::string(text.substr(1, text.size() - 2));
  }
  if (const std::string word = ToLower(text); word == "true" || word == "false") {
    return ProfileOptions::Value(word == "true");
  }
  int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (rest != text.end() || text.empty()) return std::string(text);
  if (error == std::errc()) return ProfileOptions::Value(number);
  return absl::InvalidArgumentError(
      fmt::format("{} does not fit 64 bits: put it in quotes if it is text", text));
}

}  // namespace

absl::StatusOr<std::pair<std::string, ProfileOptions::Value>> ParseAdvancedOption(
    std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view key = Trim(text.substr(0, equals));
  // A server rejects the whole request over invalid UTF-8.
  if (equals == text.npos || key.empty() || ToValidUtf8(text) != text) {
    return absl::InvalidArgumentError(fmt::format("'{}' is not KEY=VALUE", text));
  }
  FP_ASSIGN_OR_RETURN(ProfileOptions::Value value, ParseValue(Trim(text.substr(equals + 1))));
  return std::pair(std::string(key), std::move(value));
}

}  // namespace fleetprof
