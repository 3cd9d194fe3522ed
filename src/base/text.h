// Small string helpers. Case is ASCII case throughout.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fleetprof {

std::string ToLower(std::string_view text);
bool StartsWithIgnoringCase(std::string_view text, std::string_view prefix);
bool EndsWithIgnoringCase(std::string_view text, std::string_view suffix);
bool ContainsIgnoringCase(std::string_view text, std::string_view part);
inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}
std::string_view Trim(std::string_view text);

// The non-empty pieces of `text` between any of the `separators`.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators);

// Orders runs of digits by value, so worker2 precedes worker10. A strict total order.
bool NaturalLess(std::string_view a, std::string_view b);

// Valid UTF-8 that loses nothing: each invalid byte is spelled \xNN.
std::string ToValidUtf8(std::string_view bytes);

// As ToValidUtf8, and control characters are spelled out too, so that text from a file or a peer
// cannot drive the terminal.
std::string ToPrintable(std::string_view bytes);

// `text` as one word of a POSIX shell command, quoted only if it needs it.
std::string ShellQuote(std::string_view text);

std::string FormatCount(uint64_t count);  // 19,715
std::string FormatBytes(uint64_t bytes);  // 61.2 MB

// "1 host", "1,024 hosts".
std::string CountOf(uint64_t count, std::string_view noun);

}  // namespace fleetprof
