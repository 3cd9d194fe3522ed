#include "store/s3/ini.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/typed_input.h"

namespace fleetprof::s3 {
namespace {

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

// A comment starts a line or follows a blank, outside quotes.
std::string_view WithoutComment(std::string_view line) {
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if ((c == '#' || c == ';') && (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t')) {
      return line.substr(0, i);
    }
  }
  return line;
}

}  // namespace

absl::StatusOr<std::vector<IniSection>> ParseIni(std::string_view bytes) {
  const std::string text = DecodeText(bytes);
  std::vector<IniSection> sections;
  std::string outer;  // The last key, if it had no value.
  size_t outer_indent = 0;
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view indented = WithoutComment(TakeLine(rest));
    const std::string_view line = Trim(indented);
    if (line.empty()) continue;
    if (const size_t end = line.find(']'); line.starts_with('[') && end != line.npos) {
      sections.push_back({.heading = std::string(Trim(line.substr(1, end - 1)))});
      outer.clear();
      continue;
    }
    const size_t separator = line.find_first_of("=:");
    if (separator == line.npos || sections.empty()) {
      return absl::InvalidArgumentError(
          fmt::format("line {} is neither a [heading] nor a `name = value` under one", number));
    }
    // Each nested setting repeats the name above it.
    constexpr size_t kLongestName = 256;
    if (Trim(line.substr(0, separator)).size() > kLongestName) {
      return absl::InvalidArgumentError(
          fmt::format("line {} has a name of over {} bytes", number, kLongestName));
    }
    std::string key = ToLower(Trim(line.substr(0, separator)));
    const std::string_view value = Trim(line.substr(separator + 1));
    const size_t indent = indented.find_first_not_of(" \t");
    if (!outer.empty() && indent > outer_indent) {
      key = fmt::format("{}.{}", outer, key);
    } else {
      outer = value.empty() ? key : "";
      outer_indent = indent;
    }
    // A command's quotes are for the shell.
    sections.back().settings[key] = key == "credential_process" ? value : Unquote(value);
  }
  return sections;
}

std::string_view Unquote(std::string_view text) {
  const bool is_quoted = (text.starts_with('"') || text.starts_with('\'')) &&
                         text.find(text.front(), 1) == text.size() - 1;
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace fleetprof::s3
