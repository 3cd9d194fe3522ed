// Splits what someone typed into a filter or a search into words and conditions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fleetprof {

enum class Relation { kEqual, kUnequal, kLess, kAtMost, kGreater, kAtLeast };

// A word, or a condition such as `count >= 10`. Its texts are without their quotes.
struct Term {
  std::string whole;
  std::string name;  // All of a word, or what stands before a condition's sign.
  bool is_quoted = false;
  std::optional<Relation> relation;
  std::optional<std::string> value;  // Nothing if the text ends after the sign.
};

// Spaces part terms, except around a sign. Within double quotes, spaces and signs are text, and
// two quotes stand for one.
std::vector<Term> TermsOf(std::string_view text);

}  // namespace fleetprof
