#include "watch/kept_sessions.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "capture/reservation.h"
#include "capture/session_folder.h"
#include "store/leftovers.h"
#include "store/schemes/store_for.h"
#include "watch/history.h"

namespace fleetprof::watch {
namespace {

constexpr std::string_view kWholeSuffix = ".kept.jsonl";
constexpr std::string_view kUnfinishedSuffix = ".unfinished.jsonl";
constexpr size_t kFilesAtOnce = 16;

// Calls `act` for each entry of a map, several at a time, and returns the first error.
template <typename Map, typename Act>
absl::Status ForEachFile(const Map& files, const Act& act) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(files.size());
  for (const auto& entry : files) entries.push_back(&entry);
  std::vector<absl::Status> outcomes(entries.size());
  ConcurrentFor(entries.size(), kFilesAtOnce,
                [&](size_t i) { outcomes[i] = act(entries[i]->first, entries[i]->second); });
  for (const absl::Status& outcome : outcomes) FP_RETURN_IF_ERROR(outcome);
  return absl::OkStatus();
}

}  // namespace

uint64_t KeptSessions::Receipt::bytes() const {
  uint64_t sum = 0;
  for (const auto& [name, size] : sizes) sum += size;
  return sum;
}

absl::StatusOr<KeptSessions::Receipt> KeptSessions::ReadReceipt(const Location& file) {
  FP_ASSIGN_OR_RETURN(const std::vector<Json> lines, ReadLines(file));
  Receipt receipt;
  try {
    receipt = {lines[0].at("session"), lines[0].at("unix_ns"), lines[0].at("files")};
  } catch (const Json::exception& error) {
    return absl::DataLossError(fmt::format("{} is damaged: {}", file.text(), error.what()));
  }
  // No name may lead out of the session's folder.
  FP_RETURN_IF_ERROR(WithContext(file.text(), CheckSessionName(receipt.session)));
  for (const auto& [name, size] : receipt.sizes)
    FP_RETURN_IF_ERROR(WithContext(file.text(), CheckSessionName(name)));
  return receipt;
}

absl::StatusOr<KeptSessions> KeptSessions::Open(const Location& log_directory,
                                                const Location& watch_folder) {
  KeptSessions all(log_directory, watch_folder.Child("sessions"));
  FP_ASSIGN_OR_RETURN(const std::vector<FileInfo> files,
                      FilesUnder(all.receipts_, {kWholeSuffix, kUnfinishedSuffix}));
  for (const FileInfo& file : files) {
    FP_ASSIGN_OR_RETURN(Receipt receipt, ReadReceipt(file.location));
    if (file.location.Name().ends_with(kWholeSuffix)) {
      all.kept_.push_back(std::move(receipt));
    } else if (std::ranges::count(files, all.ReceiptFile(receipt, true), &FileInfo::location) > 0) {
      FP_RETURN_IF_ERROR(StoreFor(file.location).Remove(file.location));
    } else {
      const Location folder = all.FolderOf(receipt.session);
      if (!folder.InBucket()) RemovePartialFiles(folder, Abandoned::kAll);
      FP_RETURN_IF_ERROR(all.Discard(receipt));
      ReleaseFolder(folder);
    }
  }
  std::ranges::sort(all.kept_, {}, &Receipt::unix_ns);
  return all;
}

Location KeptSessions::FolderOf(const std::string& name) const {
  return log_directory_.Child("plugins/profile").Child(name);
}

uint64_t KeptSessions::bytes() const {
  uint64_t sum = 0;
  for (const Receipt& receipt : kept_) sum += receipt.bytes();
  return sum;
}

bool KeptSessions::IsGone(const std::string& name) const {
  const auto receipt = std::ranges::find(kept_, name, &Receipt::session);
  if (receipt == kept_.end() || receipt->sizes.empty()) return true;
  const Location file = FolderOf(name).Child(receipt->sizes.begin()->first);
  return absl::IsNotFound(StoreFor(file).Stat(file).status());
}

absl::StatusOr<std::string> KeptSessions::Keep(const Session::HeldFiles& files, int64_t unix_ns,
                                               uint64_t most_bytes,
                                               const std::set<std::string>& spared) {
  Receipt receipt{.unix_ns = unix_ns};
  for (const auto& [name, bytes] : files) receipt.sizes[name] = bytes->size();
  uint64_t needed = receipt.bytes();
  for (const Receipt& each : kept_) needed += spared.contains(each.session) ? each.bytes() : 0;
  if (needed > most_bytes) {
    return absl::ResourceExhaustedError(
        fmt::format("its {} do not fit in --keep", FormatBytes(receipt.bytes())));
  }
  FP_RETURN_IF_ERROR(Trim(most_bytes - receipt.bytes(), spared));

  FP_ASSIGN_OR_RETURN(
      const SessionFolder folder,
      SessionFolder::ReserveFirstFree(log_directory_, SessionNameAt(unix_ns, "watch")));
  receipt.session = folder.location().Name();
  FP_RETURN_IF_ERROR(WriteReceipt(receipt, false));
  absl::Status stored = ForEachFile(files, [&](const std::string& name, const auto& bytes) {
    const std::string_view whole = *bytes;
    return StoreFor(log_directory_).Create(folder.location().Child(name), {&whole, 1});
  });
  if (stored.ok()) stored = WriteReceipt(receipt, true);
  if (!stored.ok()) {
    Discard(receipt).IgnoreError();
    return stored;
  }
  StoreFor(receipts_).Remove(ReceiptFile(receipt, false)).IgnoreError();
  return kept_.emplace_back(std::move(receipt)).session;
}

absl::Status KeptSessions::Trim(uint64_t most_bytes, const std::set<std::string>& spared) {
  uint64_t total = bytes();
  for (auto each = kept_.begin(); each != kept_.end() && total > most_bytes;) {
    if (spared.contains(each->session)) {
      ++each;
      continue;
    }
    // From here on it counts as unfinished, so the next run completes a deletion that is cut short.
    FP_RETURN_IF_ERROR(WriteReceipt(*each, false));
    FP_RETURN_IF_ERROR(StoreFor(receipts_).Remove(ReceiptFile(*each, true)));
    FP_RETURN_IF_ERROR(Discard(*each));
    total -= each->bytes();
    each = kept_.erase(each);
  }
  return absl::OkStatus();
}

Location KeptSessions::ReceiptFile(const Receipt& receipt, bool is_whole) const {
  return receipts_.Child(receipt.session +
                         std::string(is_whole ? kWholeSuffix : kUnfinishedSuffix));
}

absl::Status KeptSessions::WriteReceipt(const Receipt& receipt, bool is_whole) const {
  Json header = FormatHeader();
  header["session"] = receipt.session;
  header["unix_ns"] = receipt.unix_ns;
  header["files"] = receipt.sizes;
  return WriteLines(ReceiptFile(receipt, is_whole), header);
}

absl::Status KeptSessions::Discard(const Receipt& unfinished) const {
  Store& store = StoreFor(log_directory_);
  const Location folder = FolderOf(unfinished.session);
  FP_RETURN_IF_ERROR(ForEachFile(unfinished.sizes, [&](const std::string& name, uint64_t size) {
    const absl::StatusOr<FileInfo> file = store.Stat(folder.Child(name));
    if (!file.ok()) return absl::IsNotFound(file.status()) ? absl::OkStatus() : file.status();
    // Someone has put a file of their own in its place.
    return file->size == size ? store.Remove(file->location) : absl::OkStatus();
  }));
  if (!folder.InBucket()) store.Remove(folder).IgnoreError();
  return store.Remove(ReceiptFile(unfinished, false));
}

}  // namespace fleetprof::watch
