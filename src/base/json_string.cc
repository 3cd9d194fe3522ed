#include "base/json_string.h"

#include <fmt/format.h>

#include "base/ascii.h"
#include "base/text.h"

namespace fleetprof {
namespace {

void AppendEscaped(std::string_view valid, ByteBuffer& out) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t";
  constexpr std::string_view kNames = "\"\\bfnrt";
  for (const char c : valid) {
    if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\') {
      out.Append(c);
    } else if (const size_t named = kNamed.find(c); named != kNamed.npos) {
      out.Append('\\').Append(kNames[named]);
    } else {
      out.Append(fmt::format("\\u{:04x}", int{c}));
    }
  }
}

}  // namespace

void AppendJsonString(std::string_view text, ByteBuffer& out) {
  out.Append('"');
  if (IsPlainAscii<'"', '\\'>(text)) {
    out.Append(text);
  } else {
    AppendEscaped(ToValidUtf8(text), out);
  }
  out.Append('"');
}

}  // namespace fleetprof
