#include "session/discovery/rank_folders.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "import/files/profile_names.h"

namespace fleetprof {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::string_view kWordSeparators = "-_=. ";
constexpr char kOwnPart = '\0';  // No path has it.

// Whether a number that follows `before`, in a folder's name, is a process's place in its job.
// "run", "seed", "task" and "replica" also count separate jobs, so they are not here.
bool AnnouncesRank(std::string_view before, bool ends_name) {
  constexpr std::string_view kWords[] = {"rank",    "worker", "host", "node",
                                         "process", "proc",   "pod",  "slice"};
  constexpr std::string_view kInitials[] = {"r", "w", "p", "h"};
  const std::string lower = ToLower(before);
  std::vector<std::string_view> words = Split(lower, kWordSeparators);
  if (words.size() > 1 && (words.back() == "id" || words.back() == "index")) words.pop_back();
  if (words.empty()) return false;
  return std::ranges::count(kWords, words.back()) > 0 ||
         (ends_name && words.size() == 1 && std::ranges::count(kInitials, words.back()) > 0);
}

// Adds a folder's name to `layout`, with each rank in it taken out.
void AddFolderName(std::string_view name, FolderLayout& layout) {
  while (true) {
    const size_t begin = name.find_first_of(kDecimalDigits);
    if (begin == name.npos) break;
    const size_t end = std::min(name.find_first_not_of(kDecimalDigits, begin), name.size());
    const std::string_view number = name.substr(begin, end - begin);
    layout.shared += name.substr(0, begin);
    if (AnnouncesRank(name.substr(0, begin),
                      end == name.size() &&
                          layout.shared.ends_with("/" + std::string(name.substr(0, begin))))) {
      layout.shared += kOwnPart;
      layout.rank.append(number).push_back('/');
      layout.is_first_rank |= NumberIn<uint64_t>(number).value_or(2) <= 1;
    } else {
      layout.shared += number;
    }
    name.remove_prefix(end);
  }
  layout.shared += name;
}

bool IsNamedForItsHost(std::string_view name, std::span<const std::string_view> machines) {
  return std::ranges::any_of(machines, [&](std::string_view machine) {
    return machine == name || machine.starts_with(std::string(name) + ".");
  });
}

}  // namespace

std::optional<FolderLayout> LayoutOf(const Location& folder,
                                     std::span<const std::string_view> machines, Ranks ranks,
                                     const Location& root) {
  const bool by_clock = IsNamedByClock(folder);
  const bool in_profile_folder = IsInProfileFolder(folder);
  Location run = by_clock || in_profile_folder ? folder.Parent() : folder;
  if (in_profile_folder) run = run.Parent().Parent();

  FolderLayout layout;
  if (!run.IsWithin(root)) layout.shared = run.text();
  const std::vector<std::string_view> names =
      Split(run.IsWithin(root) ? run.RelativeTo(root) : "", "/");
  for (const std::string_view& name : names) {
    layout.shared += '/';
    // These two say less than a word does, so they count only in a framework's own layout, or where
    // the files themselves tell jobs apart.
    const bool may_count = by_clock || ranks == Ranks::kStated;
    const bool by_host = may_count && IsNamedForItsHost(name, machines);
    const bool by_number =
        may_count && &name == &names.back() && name.find_first_not_of(kDecimalDigits) == name.npos;
    if (by_host || by_number) {
      layout.shared += kOwnPart;
      layout.rank.append(name).push_back('/');
      layout.is_first_rank |= by_host || NumberIn<uint64_t>(name) == 0;
    } else {
      AddFolderName(name, layout);
    }
  }
  if (!by_clock && layout.rank.empty()) return std::nullopt;
  if (in_profile_folder) layout.shared += "/plugins/profile";
  if (in_profile_folder && !by_clock) layout.shared.append("/").append(folder.Name());
  return layout;
}

}  // namespace fleetprof
