#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace fleetprof {

// Nothing unless all of `text` is one decimal number that fits T, with no blank or plus sign.
// A floating-point T also takes "inf" and "nan".
template <typename T>
std::optional<T> NumberIn(std::string_view text) {
  T number{};
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && rest == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace fleetprof
