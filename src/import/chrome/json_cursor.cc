#include "import/chrome/json_cursor.h"
#include <absl/strings/ascii.h>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include "base/ascii.h"
#include "base/number.h"
#include "base/text.h"

namespace fleetprof {
namespace {

std::string Unescaped(std::string_view raw) {
  if (raw.find('\\') == raw.npos) return IsPlainAscii(raw) ? std::string(raw) : ToValidUtf8(raw);
  const auto parsed = nlohmann::json::parse('"' + std::string(raw) + '"', nullptr, false);
  // Else its writer escaped nothing, as in a path on Windows.
  return parsed.is_string() ? parsed.get<std::string>() : ToValidUtf8(raw);
}

std::string Squeezed(std::string_view raw) {
  std::string text;
  bool in_string = false;
  for (size_t i = 0; i < raw.size(); ++i) {
    if (in_string || !absl::ascii_isspace(raw[i])) text += raw[i];
    if (raw[i] == '"') in_string = !in_string;
    if (raw[i] == '\\' && i + 1 < raw.size()) text += raw[++i];
  }
  return IsPlainAscii(text) ? text : ToValidUtf8(text);
}

// Tries the quick reading first. `read` must start afresh each time.
template <typename Read>
bool InEitherReading(std::string_view text, const Read& read) {
  for (const auto quotes : {JsonCursor::Quotes::kEscaped, JsonCursor::Quotes::kBare}) {
    if (JsonCursor cursor(text, quotes); read(cursor)) return true;
  }
  return false;
}

std::optional<int64_t> FixedPointWithExponent(std::string_view number, int decimals) {
  const std::optional<long double> value = NumberIn<long double>(number);
  if (!value) return std::nullopt;
  const long double scaled = *value * std::pow(10.0L, decimals);
  return std::abs(scaled) < 0x1p62L ? std::optional(std::llround(scaled)) : std::nullopt;
}

}  // namespace

std::string RawJson::Text() const { return kind == Kind::kString ? Unescaped(raw) : Squeezed(raw); }

std::optional<int64_t> RawJson::Integer() const { return FixedPoint(raw, 0); }

std::vector<RawJson> RawJson::Elements() const {
  std::vector<RawJson> elements;
  const auto read = [&](JsonCursor& cursor) {
    elements.clear();
    return cursor.ForEachElement([&] { return cursor.Read(elements.emplace_back(), ']'); });
  };
  return InEitherReading(raw, read) ? elements : std::vector<RawJson>();
}

std::optional<RawJson> RawJson::Member(std::string_view key) const {
  std::optional<RawJson> found;
  InEitherReading(raw, [&](JsonCursor& cursor) {
    return cursor.ForEachMember([&](std::string_view each) {
      RawJson value;
      const bool is_read = cursor.Read(value);
      if (is_read && each == key) found = value;
      return is_read;
    });
  });
  return found;
}

std::optional<int64_t> FixedPoint(std::string_view number, int decimals) {
  // One more digit could overflow.
  constexpr ptrdiff_t kMostDigits = 19;
  const char* at = number.data();
  const char* const end = at + number.size();
  const auto is_digit = [&] { return at < end && static_cast<unsigned char>(*at - '0') < 10; };
  uint64_t value = 0;
  while (is_digit()) value = 10 * value + (*at++ - '0');
  const ptrdiff_t digits = at - number.data();
  if (at < end && *at == '.') ++at;
  for (int i = 0; i < decimals; ++i) value = 10 * value + (is_digit() ? *at++ - '0' : 0);
  if (is_digit()) value += *at >= '5';
  while (is_digit()) ++at;
  if (at < end || digits == 0 || digits + decimals > kMostDigits) [[unlikely]]
    return FixedPointWithExponent(number, decimals);
  return value < uint64_t{1} << 62 ? std::optional<int64_t>(value) : std::nullopt;
}

std::optional<RawJson> FindValue(std::string_view text, std::string_view key) {
  const std::string quoted = '"' + std::string(key) + '"';
  for (size_t at = text.find(quoted); at != text.npos; at = text.find(quoted, at + 1)) {
    const std::string_view rest = text.substr(at + quoted.size());
    if (!JsonCursor(rest).Take(':')) continue;
    RawJson value;
    const auto read = [&](JsonCursor& cursor) {
      return cursor.Take(':') && cursor.Read(value) && cursor.IsAtSeam();
    };
    return InEitherReading(rest, read) ? std::optional(value) : std::nullopt;
  }
  return std::nullopt;
}

bool JsonCursor::TakeBareString(std::string_view& raw, char closer) {
  const auto ends_string = [&](const char* quote) {
    JsonCursor after({quote + 1, end_});
    bool has_comma = false;
    while (after.Take(',')) has_comma = true;
    if (after.Peek() == closer) return !IsEscaped(quote) && (after.Take(closer), after.IsAtSeam());
    if (!has_comma || after.Peek() != '"') return false;
    // Keys are short, and this keeps the look ahead from taking quadratic time.
    constexpr ptrdiff_t kLongestKey = 256;
    JsonCursor next({after.at_, std::min<size_t>(kLongestKey, end_ - after.at_)});
    std::string_view key;
    return closer == ']' || (next.TakeString(key) && next.Take(':'));
  };
  const char* const begin = at_ + 1;
  for (const char* quote = begin; (quote = std::find(quote, end_, '"')) < end_; ++quote) {
    if (!ends_string(quote)) continue;
    raw = {begin, quote};
    at_ = quote + 1;
    return true;
  }
  return false;
}

bool JsonCursor::SkipContainer() {
  const char* const begin = at_;
  int depth = 0;
  bool in_string = false;
  for (ptrdiff_t done = 0; done < end_ - begin; done += 16) {
    const SixteenBytes bytes(begin + done, end_);
    const uint32_t opening = bytes.Opening();
    const uint32_t quotes = bytes.Equal('"');
    for (uint32_t marks = opening | quotes | bytes.Closing(); marks != 0; marks &= marks - 1) {
      const int bit = std::countr_zero(marks);
      const char* const mark = begin + done + bit;
      if ((quotes >> bit & 1) != 0) {
        in_string = !in_string || (mark[-1] == '\\' && IsEscaped(mark));
      } else if (!in_string) {
        depth += (opening >> bit & 1) != 0 ? 1 : -1;
        if (depth > kDeepest) return false;
        if (depth == 0) return at_ = mark + 1, true;
      }
    }
  }
  return false;
}

bool JsonCursor::WalkContainer() {
  if (++depth_ > kDeepest) return false;
  RawJson value;
  const bool is_read = Peek() == '[' ? ForEachElement([&] { return Read(value, ']'); })
                                     : ForEachMember([&](std::string_view) { return Read(value); });
  --depth_;
  return is_read;
}

}  // namespace fleetprof
