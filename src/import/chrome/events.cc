#include "import/chrome/events.h"
#include <absl/strings/ascii.h>

namespace fleetprof {
namespace {

// A brace with a key after it, that follows another object or has the key that Kineto puts first.
// No string of valid JSON holds that, but a list of objects among the arguments does.
bool SeemsToStartEvent(std::string_view text, size_t brace) {
  JsonCursor cursor(text.substr(brace + 1));
  if (!cursor.Take('"')) return false;
  const std::string_view key(cursor.position(), text.end());
  if (key.empty() || !absl::ascii_isalpha(key[0])) return false;
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t comma = brace == 0 ? text.npos : text.find_last_not_of(kSpace, brace - 1);
  if (comma == text.npos || comma == 0 || text[comma] == ':') return false;
  const size_t closing = text.find_last_not_of(kSpace, comma - 1);
  return key.starts_with("ph\"") ||
         (text[comma] == ',' && closing != text.npos && text[closing] == '}');
}

}  // namespace

size_t NextEventStart(std::string_view text) {
  for (size_t brace = text.find('{', 1); brace != text.npos; brace = text.find('{', brace + 1)) {
    if (SeemsToStartEvent(text, brace)) return brace;
  }
  return text.size();
}

std::optional<size_t> LastEventStart(std::string_view text) {
  // It shrinks, so that a text of broken events takes linear time.
  size_t reach = text.size();
  for (size_t brace = text.size();
       brace > 0 && (brace = text.rfind('{', brace - 1)) != text.npos;) {
    if (!SeemsToStartEvent(text, brace)) continue;
    ChromeEvent event;
    NoArguments none;
    if (ReadEvent(JsonCursor(text.substr(brace, reach)), event, none) && !event.phase.empty())
      return brace;
    reach = std::max<size_t>(reach / 2, 4 << 10);
  }
  return std::nullopt;
}

}  // namespace fleetprof
