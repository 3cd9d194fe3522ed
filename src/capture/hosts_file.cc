#include "capture/hosts_file.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.h"
#include "base/unique_fd.h"
#include "store/location.h"

namespace fleetprof {
namespace {

// Room for far more hosts than any job has, and an end to reading a file given by mistake.
constexpr size_t kLargestFile = 16 << 20;

// Addresses are ASCII, so any other character only has to be told from them.
std::string FromUtf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto high = static_cast<unsigned char>(bytes[big_endian ? i : i + 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
    const int unit = high << 8 | low;
    const bool is_space = unit == 0xfeff || unit == 0xa0 || unit == 0x200b;
    text += unit < 0x80 ? static_cast<char>(unit) : is_space ? ' ' : '?';
  }
  return text;
}

// Text with "\n" line ends, and plain spaces for byte order marks, invisible spaces and quotes.
std::string Normalize(std::string_view bytes) {
  const bool little_endian = bytes.starts_with("\xff\xfe") || bytes.find('\0') == 1;
  const bool big_endian = bytes.starts_with("\xfe\xff") || bytes.starts_with('\0');
  const std::string text =
      little_endian || big_endian ? FromUtf16(bytes, big_endian) : std::string(bytes);
  return absl::StrReplaceAll(text, {{"\r\n", "\n"},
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

absl::StatusOr<std::string> ReadAll(int fd, std::string_view name) {
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (bytes.size() <= kLargestFile) {
    const ssize_t count = read(fd, block.data(), block.size());
    if (count == 0) return bytes;
    if (count > 0) bytes.append(block.data(), count);
    if (count < 0 && errno != EINTR) return ErrnoError(fmt::format("cannot read {}", name), errno);
  }
  return absl::InvalidArgumentError(fmt::format("{} is too large to be a list of hosts", name));
}

}  // namespace

absl::StatusOr<std::vector<Address>> ParseHostsFile(std::string_view name, std::string_view bytes,
                                                    int default_port) {
  const std::vector<std::string> lines = absl::StrSplit(Normalize(bytes), '\n');
  std::vector<Address> addresses;
  for (size_t i = 0; i < lines.size(); ++i) {
    const auto found = ParseLine(lines[i], default_port);
    if (!found.ok()) return WithContext(fmt::format("{}:{}", name, i + 1), found.status());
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
    FP_ASSIGN_OR_RETURN(const std::string bytes, ReadAll(STDIN_FILENO, "standard input"));
    return ParseHostsFile("standard input", bytes, default_port);
  }
  FP_ASSIGN_OR_RETURN(const Location file, Location::Parse(path));
  const UniqueFd fd(open(file.text().c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd.valid()) return ErrnoError(fmt::format("cannot read {}", path), errno);
  FP_ASSIGN_OR_RETURN(const std::string bytes, ReadAll(fd.get(), path));
  return ParseHostsFile(path, bytes, default_port);
}

}  // namespace fleetprof
