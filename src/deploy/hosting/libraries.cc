#include "deploy/hosting/libraries.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <filesystem>
#include <set>
#include <vector>

#include "base/subprocess.h"
#include "base/text.h"
#include "deploy/hosting/files.h"

namespace fleetprof::hosting {
namespace {

namespace fs = std::filesystem;

// Null names the program.
const link_map* FindLoaded(const char* name) {
  link_map* object = nullptr;
  if (void* handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
    dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&object));
    dlclose(handle);
  }
  return object;
}

std::vector<std::string> NamesNeededBy(const link_map& object) {
  ElfW(Addr) strings = 0;
  std::vector<size_t> offsets;
  for (const ElfW(Dyn)* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_NEEDED) offsets.push_back(entry->d_un.d_val);
  }
  // The loader has relocated this address only where the section is writable.
  if (strings < object.l_addr) strings += object.l_addr;
  std::vector<std::string> names;
  for (const size_t offset : offsets) {
    names.emplace_back(reinterpret_cast<const char*>(strings + offset));
  }
  return names;
}

absl::Status AddNeededBy(const link_map& object, Libraries& libraries) {
  for (const std::string& name : NamesNeededBy(object)) {
    const link_map* library = FindLoaded(name.c_str());
    if (library == nullptr) return absl::InternalError("cannot find the library " + name);
    if (libraries.emplace(name, library->l_name).second) {
      FP_RETURN_IF_ERROR(AddNeededBy(*library, libraries));
    }
  }
  return absl::OkStatus();
}

std::string RealPath(const std::string& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored).string();
}

// By the real paths of files. Empty where there is no dpkg.
std::map<std::string, std::string> PackagesOf(const Libraries& libraries) {
  Subprocess search{.arguments = {"dpkg-query", "--search"}};
  for (const auto& [name, path] : libraries) {
    const std::string real = RealPath(path);
    search.arguments.push_back(real);
    // /lib is a link to /usr/lib, and a package may list either.
    if (real.starts_with("/usr/")) search.arguments.push_back(real.substr(4));
  }
  const std::string lines = RunSubprocess(search).value_or(SubprocessResult{}).out;
  std::map<std::string, std::string> packages;
  for (const std::string_view line : Split(lines, "\n")) {
    // "libc6:amd64: /lib/x86_64-linux-gnu/libc.so.6"
    const std::vector<std::string_view> words = Split(line, ": ");
    if (words.size() > 1) packages[RealPath(std::string(words.back()))] = words.front();
  }
  return packages;
}

}  // namespace

absl::StatusOr<Libraries> NeededLibraries() {
  const link_map* program = FindLoaded(nullptr);
  if (program == nullptr) return absl::InternalError("cannot find the program's libraries");
  Libraries libraries;
  FP_RETURN_IF_ERROR(AddNeededBy(*program, libraries));
  return libraries;
}

std::string NoticesOf(const Libraries& libraries) {
  std::map<std::string, std::string> packages = PackagesOf(libraries);
  std::map<std::string, std::vector<std::string>> libraries_by_notice;
  for (const auto& [name, path] : libraries) {
    const std::string& package = packages[RealPath(path)];
    libraries_by_notice[RealPath(fmt::format("/usr/share/doc/{}/copyright", package))].push_back(
        name);
  }
  std::string notices;
  const auto add = [&](std::string_view title, const std::string& path) {
    notices += fmt::format(
        "\n======== {}\n\n{}", title,
        ReadWholeFile(path).value_or("The machine that made this bundle has no notice of it.\n"));
  };
  for (const auto& [path, names] : libraries_by_notice) {
    add(fmt::format("{}", fmt::join(names, ", ")), path);
  }
  std::error_code absent;
  const fs::directory_iterator common("/usr/share/common-licenses", absent);
  for (const fs::path& path : std::set<fs::path>(begin(common), end(common))) {
    if (!fs::is_symlink(path, absent)) add(path.string(), path);
  }
  return notices;
}

std::optional<std::string> RunningBundle() {
  // Its launcher runs lib/ld-linux, which the kernel then takes for the program.
  const fs::path running = RealPath("/proc/self/exe");
  if (!running.filename().string().starts_with("ld-linux")) return std::nullopt;
  return running.parent_path().parent_path().string();
}

}  // namespace fleetprof::hosting
