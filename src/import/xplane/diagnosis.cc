#include "import/xplane/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/text.h"
#include "base/time.h"
#include "import/xplane/field_cursor.h"
#include "import/xplane/riegeli_framing.h"

namespace fleetprof {
namespace {

using namespace std::literals;

struct Signature {
  std::string_view prefix;
  std::string_view verdict;
};

constexpr Signature kSignatures[] = {
    {"\x1f\x8b", "not a profile: it holds a further gzip file. Unpack it with gunzip"},
    {"\x28\xb5\x2f\xfd", "not a profile: it holds a further zstd file. Unpack it with unzstd"},
    {"\xfd"
     "7zXZ",
     "not a profile: it is compressed with xz. Unpack it with unxz"},
    {"BZh", "not a profile: it is compressed with bzip2. Unpack it with bunzip2"},
    {"\x04\x22\x4d\x18", "not a profile: it is compressed with lz4. Unpack it with unlz4"},
    {"PK\x03\x04",
     "not a profile: it is a zip archive. To search it, give it a name that ends in .zip"},
    {"NVIDIA Tegra Profiler Report",
     "not a profile: Nsight's reports are not a format that fleetprof reads"},
    {"SQLite format 3",
     "not a profile: it is an SQLite database. Nsight's exports are not a format that fleetprof "
     "reads"},
    {"\x89PNG", "not a profile: it is a PNG image"},
    {"version https://git-lfs", "not a profile: it is a Git LFS pointer. Run git lfs pull"},
    {"\xff\xfe", "mangled: it was saved as UTF-16 text, as PowerShell's > does. Copy it as binary"},
    {"\0\0\0\0\0\0\0\0"sv, "damaged: it starts with zeros, as after an interrupted write"},
};

bool IsText(std::string_view bytes) {
  return std::ranges::none_of(bytes, [](unsigned char c) { return c < 0x20 && !std::isspace(c); });
}

// Empty if the first bytes tell nothing.
std::string_view VerdictFromHead(std::string_view head) {
  for (const Signature& signature : kSignatures) {
    if (head.starts_with(signature.prefix)) return signature.verdict;
  }
  constexpr size_t kTarMagicAt = 257;
  if (head.size() > kTarMagicAt && head.substr(kTarMagicAt).starts_with("ustar")) {
    return "not a profile: it is a tar archive. To search it, give it a name that ends in .tar";
  }
  // The first plane's length is among the first bytes, and is almost never valid UTF-8.
  if (head.substr(0, 8).find("\xef\xbf\xbd") != std::string_view::npos) {
    return "mangled: a tool treated it as text and replaced its bytes with the UTF-8 replacement "
           "character. Copy it again from its source, as binary";
  }
  // A profile's first few bytes can pass for text.
  if (!IsText(head) || (head.size() < 8 && head.starts_with('\n'))) {
    return head.starts_with("\r\n")
               ? "mangled: its line ends were converted as if it were text. Copy it as binary"
               : "";
  }
  const std::string_view text = Trim(head);
  if (text.starts_with('{') || text.starts_with('[')) return "not a profile: it is JSON";
  if (text.starts_with('<')) return "not a profile: it is HTML or XML, perhaps an error page";
  return "not a profile: it is a text file";
}

bool IsGrowing(const FileReader& file, bool looks_unfinished) {
  const auto age = std::chrono::nanoseconds(UnixNowNs() - file.info().modified_unix_ns);
  if (looks_unfinished && age < 2s) std::this_thread::sleep_for(200ms);
  return absl::IsAborted(file.CheckUnchanged());
}

}  // namespace

absl::Status Diagnose(const FileReader& file, const absl::Status& failure) {
  const uint64_t size = file.info().size;
  const bool cut_off = absl::IsOutOfRange(failure);
  if (absl::IsAborted(failure) || IsGrowing(file, cut_off || size == 0)) {
    return absl::AbortedError(
        "still being written: it was growing or changing while it was read. Try again when its "
        "writer is done");
  }
  if (!cut_off && !absl::IsDataLoss(failure)) return failure;
  if (size == 0) return absl::DataLossError("empty: the writer may have hit its 2 GiB limit");

  FP_ASSIGN_OR_RETURN(const std::string_view head,
                      ReadIntoScratch(file, {0, std::min<uint64_t>(size, 512)}));
  if (const std::string_view verdict = VerdictFromHead(head); !verdict.empty()) {
    return absl::DataLossError(std::string(verdict));
  }
  if (cut_off) {
    return absl::DataLossError(
        fmt::format("cut off: {}. It was truncated in a copy, or its writer has not finished",
                    MessageOf(failure)));
  }
  if (!head.starts_with('\n') && !riegeli::HasSignature(file).value_or(false)) {
    return absl::DataLossError("not a profile: it does not start as an XSpace file does");
  }
  return failure;
}

}  // namespace fleetprof
