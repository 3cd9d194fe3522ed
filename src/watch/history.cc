#include "watch/history.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "store/json_depth.h"
#include "store/schemes/store_for.h"

namespace fleetprof::watch {
namespace {

constexpr std::string_view kFormatName = "fleetprof-watch";
constexpr std::string_view kHistoryPrefix = "history-";
constexpr std::string_view kHistorySuffix = ".jsonl";
// About a hundred windows.
constexpr size_t kFullFileBytes = 48 << 10;

Location HistoryFile(const Location& folder, uint64_t number) {
  return folder.Child(fmt::format("{}{:08}{}", kHistoryPrefix, number, kHistorySuffix));
}

std::optional<uint64_t> NumberOfFile(const Location& file) {
  std::string_view name = file.Name();
  if (!name.starts_with(kHistoryPrefix)) return std::nullopt;
  name.remove_prefix(kHistoryPrefix.size());
  const auto number = NumberIn<uint64_t>(name.substr(0, name.find('.')));
  return number && HistoryFile(file.Parent(), *number) == file ? number : std::nullopt;
}

double NumberAt(const Json& line, const char* key) {
  const auto found = line.find(key);
  return found != line.end() && found->is_number() ? found->get<double>() : 0;
}

bool IsEventful(const Json& line) {
  return !line.value("alert", Json()).empty() || !line.value("recovered", Json()).empty();
}

std::vector<Json> Thinned(std::vector<Json> lines, size_t most) {
  if (lines.size() <= most) return lines;
  std::vector<Json> kept;
  for (size_t stretch = 0; stretch < most; ++stretch) {
    const auto begin = lines.begin() + stretch * lines.size() / most;
    const auto end = lines.begin() + (stretch + 1) * lines.size() / most;
    const auto slowest = std::ranges::max_element(
        begin, end, {}, [](const Json& line) { return NumberAt(line, "step_ms"); });
    for (auto line = begin; line != end; ++line) {
      if (line == slowest || line + 1 == lines.end() || IsEventful(*line))
        kept.push_back(std::move(*line));
    }
  }
  return kept;
}

}  // namespace

Json FormatHeader() { return {{"format", kFormatName}, {"version", kFormatVersion}}; }

absl::StatusOr<std::vector<Json>> ReadLines(const Location& file) {
  FP_ASSIGN_OR_RETURN(const auto reader, StoreFor(file).Open(file));
  std::string text(reader->size(), '\0');
  FP_RETURN_IF_ERROR(reader->ReadAt(0, text));
  const auto damaged = [&](size_t line) {
    return absl::DataLossError(fmt::format("{} is damaged at line {}", file.text(), line));
  };
  std::vector<Json> lines;
  for (const std::string_view line : Split(text, "\r\n")) {
    lines.push_back(CheckJsonDepth("", line).ok() ? Json::parse(line, nullptr, false) : Json());
    if (!lines.back().is_object()) return damaged(lines.size());
    if (lines.size() > 1) continue;
    if (lines[0].value("format", Json()) != kFormatName) return damaged(1);
    if (const Json version = lines[0].value("version", Json()); version != kFormatVersion) {
      return absl::FailedPreconditionError(
          fmt::format("{} has format version {}, and this fleetprof reads {}: upgrade it",
                      file.text(), Dump(version), kFormatVersion));
    }
  }
  if (lines.empty()) return damaged(1);
  return lines;
}

absl::Status WriteLines(const Location& file, const Json& header, std::string_view lines) {
  const std::string first = Dump(header) + "\n";
  const std::string_view parts[] = {first, lines};
  return StoreFor(file).Write(file, MemorySource(parts), IfExists::kReplace);
}

absl::StatusOr<std::vector<FileInfo>> FilesUnder(const Location& folder, const Suffixes& suffixes) {
  std::vector<FileInfo> files;
  const absl::Status listed = StoreFor(folder).List(folder, suffixes, [&](ListPage page) {
    std::ranges::move(page.files, std::back_inserter(files));
    return true;
  });
  if (!listed.ok() && !absl::IsNotFound(listed)) return listed;
  std::ranges::sort(files, {}, &FileInfo::location);
  return files;
}

absl::StatusOr<History> History::Open(const Location& folder) {
  History history(folder);
  history.owner_ = RandomId();
  FP_ASSIGN_OR_RETURN(const std::vector<FileInfo> files, FilesUnder(folder, {kHistorySuffix}));
  for (const FileInfo& file : files) {
    const std::optional<uint64_t> number = NumberOfFile(file.location);
    if (number && file.location.Parent() == folder) history.sizes_[*number] = file.size;
  }
  if (!history.sizes_.empty()) {
    history.number_ = history.sizes_.rbegin()->first;
    FP_ASSIGN_OR_RETURN(const auto lines, ReadLines(HistoryFile(folder, history.number_)));
    history.state_ = lines[0].value("state", Json::object());
    for (const Json& line : std::span(lines).subspan(1)) history.lines_ += Dump(line) + "\n";
  }
  FP_RETURN_IF_ERROR(history.Write());
  return history;
}

absl::Status History::Append(const Json& line, Json state) {
  if (written_bytes_ >= kFullFileBytes) {
    lines_.erase(0, std::exchange(written_bytes_, 0));
    ++number_;
  }
  lines_ += Dump(line) + "\n";
  state_ = std::move(state);
  FP_RETURN_IF_ERROR(CheckOwner());
  return Write();
}

absl::Status History::CheckOwner() const {
  const Location newest = HistoryFile(folder_, sizes_.rbegin()->first);
  const absl::StatusOr<FileInfo> now = StoreFor(newest).Stat(newest);
  if (absl::IsNotFound(now.status())) return absl::OkStatus();
  FP_RETURN_IF_ERROR(now.status());
  if (now->version == version_) return absl::OkStatus();
  FP_ASSIGN_OR_RETURN(const auto lines, ReadLines(newest));
  if (lines[0].value("owner", Json()) == owner_) return absl::OkStatus();
  return absl::AbortedError(
      fmt::format("another watcher has taken over {}. To watch twice, give each its own --name",
                  folder_.text()));
}

absl::Status History::Write() {
  const Location file = HistoryFile(folder_, number_);
  Json header = FormatHeader();
  header["owner"] = owner_;
  header["state"] = state_;
  FP_RETURN_IF_ERROR(WriteLines(file, header, lines_));
  written_bytes_ = lines_.size();
  const absl::StatusOr<FileInfo> written = StoreFor(file).Stat(file);
  sizes_[number_] = written.ok() ? written->size : lines_.size();
  version_ = written.ok() ? written->version : "";
  return absl::OkStatus();
}

absl::Status History::Trim(uint64_t most_bytes) {
  while (sizes_.size() > 1 && bytes() > most_bytes) {
    FP_RETURN_IF_ERROR(StoreFor(folder_).Remove(HistoryFile(folder_, sizes_.begin()->first)));
    sizes_.erase(sizes_.begin());
  }
  return absl::OkStatus();
}

uint64_t History::bytes() const {
  uint64_t sum = 0;
  for (const auto& [number, size] : sizes_) sum += size;
  return sum;
}

absl::StatusOr<std::vector<ListedWatch>> ListWatches(const Location& log_directory) {
  const Location all = WatchesIn(log_directory);
  FP_ASSIGN_OR_RETURN(std::vector<FileInfo> files, FilesUnder(all, {kHistorySuffix}));
  std::vector<ListedWatch> watches;
  for (FileInfo& file : files) {
    const Location folder = file.location.Parent();
    if (!NumberOfFile(file.location) || folder.Parent() != all) continue;
    if (watches.empty() || watches.back().folder != folder) watches.push_back({folder});
    watches.back().modified_unix_ns = file.modified_unix_ns;
    watches.back().files.push_back(std::move(file));
  }
  return watches;
}

Windows ReadWindows(const ListedWatch& watch, std::optional<double> hours, size_t most) {
  constexpr double kHourMs = 3'600'000;
  Windows windows;
  std::vector<Json>& newest_first = windows.lines;
  const auto is_too_old = [&](const Json& line) {
    return hours && !newest_first.empty() &&
           NumberAt(line, "unix_ms") < NumberAt(newest_first[0], "unix_ms") - *hours * kHourMs;
  };
  bool wants_more = true;
  for (auto file = watch.files.rbegin(); wants_more && file != watch.files.rend(); ++file) {
    absl::StatusOr<std::vector<Json>> lines = ReadLines(file->location);
    if (!lines.ok()) {
      // The watcher removes its oldest files.
      if (!absl::IsNotFound(lines.status()))
        windows.problems.push_back({std::string(file->location.Name()), MessageOf(lines.status())});
      continue;
    }
    for (size_t i = lines->size() - 1; i > 0 && (wants_more = !is_too_old((*lines)[i])); --i)
      newest_first.push_back(std::move((*lines)[i]));
  }
  windows.count = newest_first.size();
  std::ranges::reverse(newest_first);
  windows.lines = Thinned(std::move(newest_first), most);
  return windows;
}

}  // namespace fleetprof::watch
