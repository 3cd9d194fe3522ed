// Keeps a page's data within its size. Each part is measured as it will be written, and gets in
// only if it fits, so the bound holds whatever the session is like.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "session/json.h"

namespace fleetprof {

// JSON that is safe inside a script element, since it has no "<".
std::string ScriptJson(const Json& json);

// Text of over 1,000 bytes loses its middle in every part that goes through it.
class PageRoom {
 public:
  explicit PageRoom(size_t bytes) : left_(bytes) {}

  // Returns false, and takes no room, if the part needs more than `most` bytes or than are left.
  bool Take(Json& part, size_t most);

  // Drops items from the end of the list until it fits, and returns how many.
  size_t TakeFirstOf(Json& list, size_t most);

  struct Version {
    Json part;
    int level;
  };
  // The first that fits of a part's ever smaller versions, from level 0 to `last_level`.
  std::optional<Version> TakeFinest(size_t most, int last_level,
                                    const std::function<Json(int level)>& make);

  // Tells the reader what is missing. Notes take no room, so they must be few and hold no names.
  void Note(std::string sentence) { notes_.push_back(std::move(sentence)); }
  // "3 of 20 hosts", unless `count` is 0.
  void NoteLeftOut(size_t count, size_t all, std::string_view noun, std::string_view which = {});
  std::vector<std::string> Notes() const;

 private:
  size_t left_;
  bool has_abridged_ = false;
  std::vector<std::string> notes_;
};

}  // namespace fleetprof
