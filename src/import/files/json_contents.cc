#include "import/files/json_contents.h"

#include <algorithm>

#include "base/text.h"
#include "import/files/profile_names.h"
#include "import/files/trace_names.h"
#include "store/archive/archive.h"

namespace fleetprof {
namespace {

// Serves the many small reads of a file's start from memory, since in a bucket each is a request.
class StartInMemory final : public FileReader {
 public:
  StartInMemory(const FileReader& file, std::string start)
      : file_(file), start_(std::move(start)) {}

  const FileInfo& info() const override { return file_.info(); }
  absl::Status CheckUnchanged() const override { return file_.CheckUnchanged(); }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    if (offset + out.size() > start_.size()) return file_.ReadAt(offset, out);
    start_.copy(out.data(), out.size(), offset);
    return absl::OkStatus();
  }

 private:
  const FileReader& file_;
  const std::string start_;
};

absl::StatusOr<JsonContents::Kind> KindOfNonTrace(const FileReader& file) {
  using Kind = JsonContents::Kind;
  FP_ASSIGN_OR_RETURN(const bool is_json, HoldsJson(file));
  if (!is_json) return Kind::kUnclear;
  constexpr size_t kWanted = 4 << 10;
  FP_ASSIGN_OR_RETURN(const std::string start, StartOfContent(file, kWanted));
  const std::string_view text = Trim(start);
  if (Contains(text, "\"nodes\"")) return Kind::kExecutionTrace;
  const bool is_cut = start.size() < kWanted && !text.ends_with('}') && !text.ends_with(']');
  return is_cut ? Kind::kUnclear : Kind::kOtherJson;
}

void DateByName(std::string_view name, TraceOutline& outline) {
  constexpr int64_t kDayNs = int64_t{86'400} * 1'000'000'000;
  const std::optional<int64_t> exported = SplitWorkerAndTime(StemOf(name)).exported_unix_ns;
  if (outline.is_dated || !outline.first_ns || !outline.last_ns || !exported) return;
  const int64_t first = NearestKinetoTime(*outline.first_ns, *exported);
  if (std::abs(first - *exported) > kDayNs) return;
  *outline.last_ns += first - *outline.first_ns;
  outline.first_ns = first;
  outline.is_dated = true;
}

absl::StatusOr<JsonContents> ReadUndamaged(const FileReader& file, OutlineDepth depth) {
  JsonContents contents{.kind = JsonContents::Kind::kTrace};
  FP_ASSIGN_OR_RETURN(contents.outline, ReadTraceOutline(file, depth));
  // No clock gives such a time, and sums with it could overflow.
  if (contents.outline.first_ns > contents.outline.last_ns ||
      contents.outline.last_ns >= INT64_MAX / 2) {
    contents.outline.first_ns = contents.outline.last_ns = std::nullopt;
  }
  DateByName(file.info().location.Name(), contents.outline);
  if (contents.outline.writer == TraceWriter::kNone) {
    FP_ASSIGN_OR_RETURN(contents.kind, KindOfNonTrace(file));
  }
  return contents;
}

}  // namespace

absl::StatusOr<JsonContents> ReadJsonContents(const FileReader& file, OutlineDepth depth) {
  // As much as an outline reads of a file that is no trace.
  const uint64_t start_size = IsPackedName(file.info().location.Name()) ? 64 << 10 : 32 << 10;
  std::string start(std::min(file.size(), start_size), '\0');
  FP_RETURN_IF_ERROR(file.ReadAt(0, start));
  absl::StatusOr<JsonContents> contents =
      ReadUndamaged(StartInMemory(file, std::move(start)), depth);
  // Loading the file will say what is wrong with it.
  const absl::Status& status = contents.status();
  if (absl::IsDataLoss(status) || absl::IsResourceExhausted(status)) return JsonContents();
  return contents;
}

absl::StatusOr<JsonContents> ReadJsonContents(const FileInfo& file, OutlineDepth depth) {
  if (depth == OutlineDepth::kHead) {
    FP_ASSIGN_OR_RETURN(const std::unique_ptr<FileReader> in_place, OpenInPlace(file));
    absl::StatusOr<JsonContents> contents = ReadJsonContents(*in_place, depth);
    if (!absl::IsUnimplemented(contents.status())) return contents;
    if (!SuggestsProfile(file.location.Name())) return JsonContents{JsonContents::Kind::kOtherJson};
  }
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<FileReader> whole, OpenListed(file));
  return ReadJsonContents(*whole, depth);
}

int64_t NearestKinetoTime(int64_t ns, int64_t near_ns) {
  constexpr int64_t kQuarterNs = int64_t{7'889'238} * 1'000'000'000;
  int64_t ahead = (ns - near_ns) % kQuarterNs;
  if (std::abs(ahead) > kQuarterNs / 2) ahead += ahead > 0 ? -kQuarterNs : kQuarterNs;
  return near_ns + ahead;
}

}  // namespace fleetprof
