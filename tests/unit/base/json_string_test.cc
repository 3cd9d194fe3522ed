#include "base/json_string.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

namespace fleetprof {
namespace {

// Text is checked eight bytes at a time.
TEST(JsonString, EveryByteIsSpelledRightInEveryPlace) {
  const std::map<int, std::string> named = {{'"', "\\\""}, {'\\', "\\\\"}, {'\b', "\\b"},
                                            {'\f', "\\f"}, {'\n', "\\n"},  {'\r', "\\r"},
                                            {'\t', "\\t"}};
  for (int byte = 0; byte < 256; ++byte) {
    const std::string raw(1, static_cast<char>(byte));
    const std::string spelled = named.contains(byte) ? named.at(byte)
                                : byte < ' '         ? fmt::format("\\u{:04x}", byte)
                                : byte >= 0x80       ? fmt::format("\\\\x{:02x}", byte)
                                                     : raw;
    for (size_t before = 0; before < 18; ++before) {
      for (const size_t after : {0, 1, 9}) {
        const std::string head(before, '#');
        const std::string tail(after, ']');
        ByteBuffer out;
        AppendJsonString(fmt::format("{}{}{}", head, raw, tail), out);
        ASSERT_EQ(out.view(), fmt::format("\"{}{}{}\"", head, spelled, tail));
      }
    }
  }
}

}  // namespace
}  // namespace fleetprof
