#include "table/terms.h"

#include <algorithm>

#include "base/text.h"

namespace fleetprof {
namespace {

struct Sign {
  std::string_view text;
  Relation relation;
};

// A sign comes before those that it starts with.
constexpr Sign kSigns[] = {
    {"<=", Relation::kAtMost},  {">=", Relation::kAtLeast}, {"!=", Relation::kUnequal},
    {"<>", Relation::kUnequal}, {"==", Relation::kEqual},   {"=", Relation::kEqual},
    {"<", Relation::kLess},     {">", Relation::kGreater},  {"≤", Relation::kAtMost},
    {"≥", Relation::kAtLeast},  {"≠", Relation::kUnequal}};

const Sign* SignAt(std::string_view text) {
  const auto* sign =
      std::ranges::find_if(kSigns, [&](const Sign& each) { return text.starts_with(each.text); });
  return sign == std::end(kSigns) ? nullptr : sign;
}

// The length of the space that `text` starts with. A figure that is copied from the page has a
// no-break space before its unit.
size_t SpaceAt(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
  if (text.starts_with(kNoBreakSpace)) return kNoBreakSpace.size();
  return !text.empty() && Trim(text.substr(0, 1)).empty() ? 1 : 0;
}

std::string_view AfterSpaces(std::string_view text) {
  while (const size_t length = SpaceAt(text)) text.remove_prefix(length);
  return text;
}

std::string TakeWord(std::string_view& text, bool ends_at_sign) {
  std::string word;
  for (bool quoted = false; !text.empty(); text.remove_prefix(1)) {
    if (quoted && text.starts_with(R"("")")) {
      word += '"';
      text.remove_prefix(1);
    } else if (text[0] == '"') {
      quoted = !quoted;
    } else if (!quoted && (SpaceAt(text) > 0 || (ends_at_sign && SignAt(text) != nullptr))) {
      break;
    } else {
      word += text[0];
    }
  }
  return word;
}

}  // namespace

std::vector<Term> TermsOf(std::string_view text) {
  std::vector<Term> terms;
  while (!(text = AfterSpaces(text)).empty()) {
    Term term{.is_quoted = text.starts_with('"')};
    term.whole = term.name = TakeWord(text, true);
    const std::string_view at_sign = AfterSpaces(text);
    if (const Sign* sign = SignAt(at_sign)) {
      const std::string_view at_value = AfterSpaces(at_sign.substr(sign->text.size()));
      term.relation = sign->relation;
      term.whole += text.substr(0, text.size() - at_value.size());
      text = at_value;
      if (!text.empty()) term.value = TakeWord(text, false);
      if (at_value == "\"") term.value.reset();
      term.whole += term.value.value_or("");
    }
    if (!term.whole.empty()) terms.push_back(std::move(term));
  }
  return terms;
}

}  // namespace fleetprof
