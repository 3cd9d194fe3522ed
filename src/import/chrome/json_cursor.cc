#include "import/chrome/json_cursor.h"
#include <absl/strings/ascii.h>
#include <endian.h>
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

// Joins neighbouring digits, then pairs and then fours, all within one word.
std::optional<uint32_t> EightDigits(const char* at) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word = le64toh(word) ^ ('0' * kOnes);
  if (((word | (word + (0x80 - 10) * kOnes)) & (0x80 * kOnes)) != 0) return std::nullopt;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  return static_cast<uint32_t>(word * 10'000 + (word >> 32));
}

[[gnu::noinline]] std::optional<int64_t> FixedPointWithExponent(std::string_view number,
                                                                int decimals) {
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
  for (std::optional<uint32_t> eight; end - at >= 8 && (eight = EightDigits(at)); at += 8)
    value = 100'000'000 * value + *eight;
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

const char* JsonCursor::EndOfBareString(const char* at, const char* end, char closer) {
  const auto ends_string = [&](const char* quote) {
    JsonCursor after({quote + 1, end});
    bool has_comma = false;
    while (after.Take(',')) has_comma = true;
    if (after.Peek() == closer) return !IsEscaped(quote) && (after.Take(closer), after.IsAtSeam());
    if (!has_comma || after.Peek() != '"') return false;
    // Keys are short, and this keeps the look ahead from taking quadratic time.
    constexpr ptrdiff_t kLongestKey = 256;
    JsonCursor next({after.at_, std::min<size_t>(kLongestKey, end - after.at_)});
    std::string_view key;
    return closer == ']' || (next.TakeString(key) && next.Take(':'));
  };
  for (const char* quote = at + 1; (quote = std::find(quote, end, '"')) < end; ++quote) {
    if (ends_string(quote)) return quote + 1;
  }
  return nullptr;
}

const char* JsonCursor::EndOfContainer(const char* begin, const char* end) {
  int depth = 0;
  bool in_string = false;
  for (ptrdiff_t done = 0; done < end - begin; done += 16) {
    const SixteenBytes bytes(begin + done, end);
    const uint32_t opening = bytes.Opening();
    const uint32_t quotes = bytes.Equal('"');
    for (uint32_t marks = opening | quotes | bytes.Closing(); marks != 0; marks &= marks - 1) {
      const int bit = std::countr_zero(marks);
      const char* const mark = begin + done + bit;
      if ((quotes >> bit & 1) != 0) {
        in_string = !in_string || (mark[-1] == '\\' && IsEscaped(mark));
      } else if (!in_string) {
        depth += (opening >> bit & 1) != 0 ? 1 : -1;
        if (depth > kDeepest) return nullptr;
        if (depth == 0) return mark + 1;
      }
    }
  }
  return nullptr;
}

const char* JsonCursor::EndOfBareContainer(const char* at, const char* end, int depth) {
  if (depth == kDeepest) return nullptr;
  JsonCursor inner({at, end}, Quotes::kBare);
  inner.depth_ = depth + 1;
  RawJson value;
  const bool is_read =
      *at == '[' ? inner.ForEachElement([&] { return inner.Read(value, ']'); })
                 : inner.ForEachMember([&](std::string_view) { return inner.Read(value); });
  return is_read ? inner.at_ : nullptr;
}

}  // namespace fleetprof
