// A reader of JSON as profilers write it, which is often not valid.
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "import/chrome/byte_masks.h"

namespace fleetprof {

// A value as it stands in the text.
struct RawJson {
  // A word is a number, `null` or anything else without quotes. It is empty for a missing value.
  enum class Kind : uint8_t { kWord, kString, kArray, kObject };

  Kind kind = Kind::kWord;
  std::string_view raw;  // A string's is without its quotes.

  // Valid UTF-8: a string unescaped, and an array or object without the space between its values.
  std::string Text() const;
  // Also of a number in a string.
  std::optional<int64_t> Integer() const;
  // Both give nothing for a value of another kind.
  std::vector<RawJson> Elements() const;
  std::optional<RawJson> Member(std::string_view key) const;
};

// The number times 10^decimals, rounded. It keeps the digits that a double would lose.
std::optional<int64_t> FixedPoint(std::string_view number, int decimals);

// The value after the first `"key":` at any depth of `text`, which need not be whole or valid.
std::optional<RawJson> FindValue(std::string_view text, std::string_view key);

// Moves through JSON and builds nothing. It takes control characters in strings, bare words, stray
// commas and keys with no value. A function that returns false leaves it anywhere.
class JsonCursor {
 public:
  // With kBare a quote ends a string only if what follows fits that. It is far slower.
  enum class Quotes { kEscaped, kBare };

  explicit JsonCursor(std::string_view text, Quotes quotes = Quotes::kEscaped)
      : at_(text.data()), end_(at_ + text.size()), quotes_(quotes) {}

  const char* position() const { return at_; }

  // The next character that is no space, or 0 at the end.
  [[gnu::always_inline]] char Peek() {
    if (end_ - at_ >= 2) [[likely]] {
      if (!IsSpace(*at_) || !IsSpace(*++at_)) return *at_;
    }
    for (; at_ < end_; at_ += std::min<ptrdiff_t>(16, end_ - at_)) {
      if (const uint32_t filled = SixteenBytes(at_, end_).Above(' '))
        return *(at_ += std::countr_zero(filled));
    }
    return '\0';
  }

  [[gnu::always_inline]] bool Take(char c) { return Peek() == c && (++at_, true); }

  // Whether a value may end here.
  [[gnu::always_inline]] bool IsAtSeam() {
    const char next = Peek();
    return next == ',' || next == '}' || next == ']' || next == '\0';
  }

  // As after an element of an array, where a lost comma is no harm. An object that a bare quote has
  // closed early is followed by something else.
  [[gnu::always_inline]] bool IsAfterElement() { return IsAtSeam() || Peek() == '{'; }

  // Takes exactly that text, with no space before it.
  [[gnu::always_inline]] bool TakeText(std::string_view text) {
    if (end_ - at_ < std::ssize(text) || !AreEqual(at_, text.data(), text.size())) return false;
    at_ += text.size();
    return true;
  }

  // Reads a value of `value.kind` that begins right here. It leaves both quotes of a string to the
  // caller.
  [[gnu::always_inline]] bool ReadExpected(RawJson& value) {
    const char* const begin = at_;
    if (value.kind == RawJson::Kind::kString) return --at_, TakeString(value.raw) && (--at_, true);
    const char first = at_ < end_ ? *at_ : '\0';
    if (value.kind == RawJson::Kind::kWord) {
      if (first == '[' || first == '{' || first == '"' || IsSpace(first)) return false;
      SkipWord();
    } else if (first != (value.kind == RawJson::Kind::kArray ? '[' : '{') ||
               (at_ = EndOfContainer(at_, end_)) == nullptr) {
      return false;
    }
    value.raw = {begin, at_};
    return true;
  }

  // Goes through an object. `read(key)` must take the value, and return whether it could.
  template <typename Read>
  bool ForEachMember(const Read& read) {
    if (!Take('{')) return false;
    while (true) {
      const char next = Peek();
      if (next != '"') {
        if (next != '}' && next != ',') return false;
        if (*at_++ == '}') return true;
        continue;
      }
      std::string_view key;
      if (!TakeString(key) || !Take(':') || !read(key)) return false;
      if (!Take(',')) return Take('}');
    }
  }

  // Likewise for an array, with `read()`.
  template <typename Read>
  bool ForEachElement(const Read& read) {
    if (!Take('[')) return false;
    while (!Take(']')) {
      if (!Take(',') && (!read() || (Peek() != ',' && Peek() != ']'))) return false;
    }
    return true;
  }

  // `closer` is the bracket that ends what the value lies in.
  [[gnu::always_inline]] bool Read(RawJson& value, char closer = '}') {
    const char first = Peek();
    const char* const begin = at_;
    if (first != '"' && first != '[' && first != '{') {
      SkipWord();
      value = {RawJson::Kind::kWord, {begin, at_}};
      return true;
    }
    value.kind = first == '"'   ? RawJson::Kind::kString
                 : first == '[' ? RawJson::Kind::kArray
                                : RawJson::Kind::kObject;
    if (quotes_ == Quotes::kEscaped && first == '"') return TakeString(value.raw);
    // These are static, so that the compiler can keep the cursor in registers.
    const char* const end = quotes_ == Quotes::kEscaped ? EndOfContainer(at_, end_)
                            : first == '"'              ? EndOfBareString(at_, end_, closer)
                                                        : EndOfBareContainer(at_, end_, depth_);
    if (end == nullptr) return false;
    at_ = end;
    value.raw = first == '"' ? std::string_view(begin + 1, end - 1) : std::string_view(begin, end);
    return true;
  }

 private:
  static constexpr int kDeepest = 64;

  static bool IsSpace(char c) { return static_cast<unsigned char>(c) <= ' '; }

  // A quote at `at`, which lies after the quote that opens its string.
  static bool IsEscaped(const char* at) {
    const char* run = at;
    while (run[-1] == '\\') --run;
    return (at - run) % 2 == 1;
  }

  [[gnu::always_inline]] bool TakeString(std::string_view& raw) {
    const char* const begin = at_ + 1;
    for (ptrdiff_t done = 0; done < end_ - begin; done += 16) {
      for (uint32_t quotes = SixteenBytes(begin + done, end_).Equal('"'); quotes != 0;
           quotes &= quotes - 1) {
        const char* const quote = begin + done + std::countr_zero(quotes);
        if (quote[-1] == '\\' && IsEscaped(quote)) [[unlikely]]
          continue;
        raw = {begin, quote};
        at_ = quote + 1;
        return true;
      }
    }
    return false;
  }

  [[gnu::always_inline]] void SkipWord() {
    for (; at_ < end_; at_ += 16) {
      const SixteenBytes bytes(at_, end_);
      const uint32_t ends = bytes.Equal(',') | bytes.Closing() | (bytes.Above('"') ^ 0xffff);
      if (ends == 0) continue;
      at_ += std::countr_zero(ends);
      return;
    }
  }

  // Each is given the value's first character, and returns null if the value does not end.
  static const char* EndOfBareString(const char* at, const char* end, char closer);
  static const char* EndOfContainer(const char* begin, const char* end);
  static const char* EndOfBareContainer(const char* at, const char* end, int depth);

  const char* at_;
  const char* end_;
  Quotes quotes_;
  int depth_ = 0;
};

}  // namespace fleetprof
