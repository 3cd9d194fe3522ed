#include "deploy/compute/create_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <map>

#include "deploy/hosting/vm.h"

namespace fleetprof::deploy::compute {
namespace {

using Dictionary = std::map<std::string, std::string>;

// gcloud separates entries by commas, or by the text between a leading pair of carets.
absl::StatusOr<Dictionary> ParseDictionary(const std::string& flag) {
  std::string_view text = std::string_view(flag).substr(FlagName(flag).size());
  if (!text.empty()) text.remove_prefix(1);
  std::string_view separator = ",";
  if (const size_t end = text.find('^', 2); text.starts_with('^') && end != std::string::npos) {
    separator = text.substr(1, end - 1);
    text.remove_prefix(end + 1);
  }
  Dictionary entries;
  do {
    const std::string_view entry = text.substr(0, text.find(separator));
    const size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return absl::InvalidArgumentError(
          fmt::format("{}: '{}' is not KEY=VALUE", FlagName(flag), entry));
    }
    entries[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
    text.remove_prefix(std::min(text.size(), entry.size() + separator.size()));
  } while (!text.empty());
  return entries;
}

std::string DictionaryFlag(std::string_view name, const Dictionary& entries) {
  Words items;
  for (const auto& [key, value] : entries) items.push_back(fmt::format("{}={}", key, value));
  const std::string all = fmt::format("{}", fmt::join(items, ""));
  // gcloud does not split at a comma that is within brackets or quotes.
  if (all.find_first_of(",[]{}'\"\\") == std::string::npos) {
    return fmt::format("{}={}", name, fmt::join(items, ","));
  }
  std::string separator = "<>";
  for (int n = 1; all.find(separator) != std::string::npos; ++n) separator = fmt::format("<{}>", n);
  return fmt::format("{}=^{}^{}", name, separator, fmt::join(items, separator));
}

Words Defaults(const VmDescription& vm, const Words& extras) {
  Words flags = {"--machine-type=" + vm.machine_type};
  const auto add_unless = [&](std::string flag, std::initializer_list<std::string_view> rivals) {
    const bool replaced = std::ranges::any_of(extras, [&](const std::string& extra) {
      return FlagName(extra) == FlagName(flag) || std::ranges::count(rivals, FlagName(extra)) > 0;
    });
    if (!replaced) flags.push_back(std::move(flag));
  };
  add_unless("--tags=default-allow-ssh", {});
  add_unless("--scopes=cloud-platform", {"--no-scopes"});
  // The image's 10 GB cannot hold the disk cache's 20.
  add_unless("--boot-disk-size=50GB", {"--source-machine-image"});
  if (!vm.image.empty()) {
    flags.push_back("--image=" + vm.image);
  } else {
    const bool on_arm = hosting::BundleArchitecture() == "arm64";
    add_unless(on_arm ? "--image-family=debian-12-arm64" : "--image-family=debian-12",
               {"--source-snapshot", "--source-machine-image"});
    add_unless("--image-project=debian-cloud", {"--source-snapshot", "--source-machine-image"});
  }
  return flags;
}

}  // namespace

absl::StatusOr<CreateFlags> CreateFlagsFor(const VmDescription& vm, const Words& extras) {
  CreateFlags result{.flags = Defaults(vm, extras)};
  std::map<std::string, Dictionary, std::less<>> merged = {
      {"--labels", {vm.labels.begin(), vm.labels.end()}},
      {"--metadata", {vm.metadata.begin(), vm.metadata.end()}},
      {"--metadata-from-file", {{hosting::kStartupScriptKey, "/dev/stdin"}}}};
  Dictionary& metadata = merged["--metadata"];
  result.input = metadata[hosting::kStartupScriptKey];
  metadata.erase(hosting::kStartupScriptKey);

  for (const std::string& extra : extras) {
    const auto dictionary = merged.find(FlagName(extra));
    if (dictionary == merged.end()) {
      result.flags.push_back(extra);
      continue;
    }
    FP_ASSIGN_OR_RETURN(const Dictionary entries, ParseDictionary(extra));
    const hosting::NamedValues& ours = dictionary->first == "--labels" ? vm.labels : vm.metadata;
    for (const auto& [key, value] : entries) {
      if (std::ranges::count(ours, key, &hosting::NamedValues::value_type::first) == 0) {
        dictionary->second[key] = value;
      } else {
        result.warnings.push_back(
            fmt::format("{}: the viewer needs its own {}, which stays.", dictionary->first, key));
      }
    }
  }
  for (const auto& [name, entries] : merged) result.flags.push_back(DictionaryFlag(name, entries));
  return result;
}

}  // namespace fleetprof::deploy::compute
