// Takes tokens from the front of HLO text. What does not match is left in place.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

#include "import/xla/hlo/message.h"

namespace fleetprof::hlo {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }

  bool Take(std::string_view token) {
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  // All that comes before the first of these characters.
  std::string_view Until(std::string_view stops) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::optional<int64_t> Int() {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) return std::nullopt;
    rest_ = {end, rest_.end()};
    return value;
  }

  // "1,2,3", or none.
  Ints List() {
    Ints values;
    while (const std::optional<int64_t> value = Int()) {
      values.push_back(*value);
      if (!Comma()) break;
    }
    return values;
  }

  // With the space and the "/*index=5*/" that may follow it.
  bool Comma() {
    if (!Take(",")) return false;
    Take(" ");
    if (Take("/*")) {
      Until("*");
      Take("*/");
    }
    return true;
  }

 private:
  std::string_view rest_;
};

}  // namespace fleetprof::hlo
