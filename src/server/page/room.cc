#include "server/page/room.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "table/cell_text.h"

namespace fleetprof {
namespace {

constexpr size_t kLongestText = 1000;

// Returns whether it changed any.
bool AbridgeTexts(Json& json) {
  if (auto* text = json.get_ptr<std::string*>(); text != nullptr && text->size() > kLongestText) {
    *text = Abridged(*text, (kLongestText - 4) / 2);
    return true;
  }
  if (!json.is_structured()) return false;
  bool has_changed = false;
  for (Json& item : json) has_changed |= AbridgeTexts(item);
  return has_changed;
}

}  // namespace

std::string ScriptJson(const Json& json) {
  std::string text;
  for (const char c : Dump(json)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

bool PageRoom::Take(Json& part, size_t most) {
  const bool is_abridged = AbridgeTexts(part);
  const size_t bytes = ScriptJson(part).size() + 1;  // With a comma.
  if (bytes > std::min(most, left_)) return false;
  left_ -= bytes;
  has_abridged_ |= is_abridged;
  return true;
}

size_t PageRoom::TakeFirstOf(Json& list, size_t most) {
  auto& items = list.get_ref<Json::array_t&>();
  const size_t left_at_first = left_;
  size_t taken = 0;
  while (taken < items.size() && Take(items[taken], most - (left_at_first - left_))) ++taken;
  const size_t dropped = items.size() - taken;
  items.resize(taken);
  return dropped;
}

std::optional<PageRoom::Version> PageRoom::TakeFinest(size_t most, int last_level,
                                                      const std::function<Json(int)>& make) {
  for (int level = 0; level <= last_level; ++level) {
    if (Json part = make(level); Take(part, most)) return Version{std::move(part), level};
  }
  return std::nullopt;
}

void PageRoom::NoteLeftOut(size_t count, size_t all, std::string_view noun,
                           std::string_view which) {
  if (count == 0) return;
  Note(fmt::format("It leaves out {} of {}{}.", FormatCount(count), CountOf(all, noun), which));
}

std::vector<std::string> PageRoom::Notes() const {
  std::vector<std::string> notes = notes_;
  if (has_abridged_) {
    notes.push_back(fmt::format("Text of over {} bytes has “...” in the place of its middle.",
                                FormatCount(kLongestText)));
  }
  return notes;
}

}  // namespace fleetprof
