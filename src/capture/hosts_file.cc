#include "capture/hosts_file.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/typed_input.h"

namespace fleetprof {
namespace {

// Room for far more hosts than any job has, and an end to reading a file given by mistake.
constexpr size_t kLargestFile = 16'000'000;

// Text with "\n" line ends, and plain spaces for byte order marks, invisible spaces and quotes.
std::string Normalize(std::string_view bytes) {
  return absl::StrReplaceAll(DecodeText(bytes), {{"\r\n", "\n"},
                                                 {"\r", "\n"},
                                                 {"\ufeff", " "},
                                                 {"\u00a0", " "},
                                                 {"\u200b", " "},
                                                 {"\"", " "},
                                                 {"'", " "}});
}

// Removes the fields that follow a host in an Open MPI, DeepSpeed or Horovod host file.
std::string_view WithoutSlots(std::string_view line) {
  const size_t equals = line.find('=');
  const std::vector<std::string_view> words = Split(line.substr(0, equals), " \t");
  if (equals == line.npos || words.size() < 2) return line;
  const std::string field = ToLower(words.back());
  const bool known = field == "slots" || field == "max_slots" || field == "max-slots";
  return known ? line.substr(0, words.back().data() - line.data()) : line;
}

absl::StatusOr<std::vector<Address>> ParseLine(std::string_view line, int default_port) {
  line = Trim(WithoutSlots(line.substr(0, line.find('#'))));
  FP_ASSIGN_OR_RETURN(auto addresses, ParseAddressList(line, default_port));
  const bool names_an_ip = addresses.size() > 1 && line.find(',') == line.npos &&
                           addresses[0].IsNumeric() != addresses[1].IsNumeric();
  if (names_an_ip) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' may be one host or several: keep either the IP address or the name, or "
                    "put commas between hosts",
                    line));
  }
  return addresses;
}

}  // namespace

absl::StatusOr<std::vector<Address>> ParseHostsFile(std::string_view name, std::string_view bytes,
                                                    int default_port) {
  std::vector<Address> addresses;
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(Normalize(bytes), '\n')) {
    ++number;
    const auto found = ParseLine({line.data(), line.size()}, default_port);
    if (!found.ok()) return WithContext(fmt::format("{}:{}", name, number), found.status());
    addresses.insert(addresses.end(), found->begin(), found->end());
  }
  if (addresses.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("{} names no host: write one HOST or HOST:PORT on each line", name));
  }
  return addresses;
}

absl::StatusOr<std::vector<Address>> ReadHostsFile(const std::string& path, int default_port) {
  if (path == "-") {
    FP_ASSIGN_OR_RETURN(const std::string bytes, ReadStandardInput(kLargestFile));
    return ParseHostsFile("standard input", bytes, default_port);
  }
  FP_ASSIGN_OR_RETURN(const std::string bytes, ReadTextFile(path, path, kLargestFile));
  return ParseHostsFile(path, bytes, default_port);
}

}  // namespace fleetprof
