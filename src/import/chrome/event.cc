#include "import/chrome/event.h"
#include <algorithm>

namespace fleetprof {

ChromeEvent::Field ChromeEvent::FieldOf(std::string_view key) {
  constexpr std::pair<std::string_view, Field> kFields[] = {
      {"ph", &ChromeEvent::phase},    {"cat", &ChromeEvent::category}, {"name", &ChromeEvent::name},
      {"pid", &ChromeEvent::process}, {"tid", &ChromeEvent::thread},   {"ts", &ChromeEvent::start},
      {"dur", &ChromeEvent::duration}};
  const auto* found = std::ranges::find(kFields, key, [](const auto& each) { return each.first; });
  return found == std::end(kFields) ? nullptr : found->second;
}

std::optional<RawJson> AllArguments::Find(std::string_view key) const {
  const auto found = std::ranges::find(list, key, [](const auto& each) { return each.first; });
  return found == list.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace fleetprof
