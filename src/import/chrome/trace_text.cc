#include "import/chrome/trace_text.h"
#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <array>
#include "base/text.h"

namespace fleetprof {
namespace {

// It stays in a core's cache between being unpacked and being read.
constexpr size_t kBlockSize = 256 << 10;
constexpr size_t kFirstRead = 16 << 10;

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

// Just after the bracket that opens the events. A file may be that list and nothing else.
std::optional<size_t> FirstEventOffset(std::string_view text) {
  if (JsonCursor cursor(WithoutByteOrderMark(text)); cursor.Take('['))
    return cursor.position() - text.data();
  constexpr std::string_view kKey = "\"traceEvents\"";
  for (size_t at = text.find(kKey); at != text.npos; at = text.find(kKey, at + 1)) {
    JsonCursor cursor(text.substr(at + kKey.size()));
    if (cursor.Take(':') && cursor.Take('[')) return cursor.position() - text.data();
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<bool> HoldsJson(const FileReader& file) {
  FP_ASSIGN_OR_RETURN(const std::string start, StartOfContent(file, 64));
  const std::string_view head = WithoutByteOrderMark(start);
  // An XSpace may begin with a line feed and a brace, but goes on with a control character.
  const auto is_text = [](char c) { return !absl::ascii_iscntrl(c) || absl::ascii_isspace(c); };
  const char first = JsonCursor(head).Peek();
  return (first == '{' || first == '[') && std::ranges::all_of(head, is_text);
}

std::vector<std::string> TraceEnd::Losses() const {
  std::vector<std::string> losses;
  if (is_cut) {
    losses.push_back(fmt::format(
        "cut off after {} of JSON, so only the events up to there are read. It was truncated in a "
        "copy, or its writer has not finished",
        FormatBytes(size)));
  }
  if (skipped > 0)
    losses.push_back(fmt::format("skipped {} that could not be read", CountOf(skipped, "event")));
  return losses;
}

absl::StatusOr<std::unique_ptr<TraceText>> TraceText::Open(const FileReader& file, size_t reach) {
  FP_ASSIGN_OR_RETURN(std::unique_ptr<Unpacker> content, Unpacker::Of(file));
  std::unique_ptr<TraceText> text(new TraceText(file, std::move(content)));
  FP_RETURN_IF_ERROR(text->ReadHead(reach));
  return text;
}

absl::Status TraceText::ReadMore(std::string& buffer, size_t& filled, size_t wanted) {
  if (buffer.size() < filled + wanted) buffer.resize(filled + wanted);
  FP_ASSIGN_OR_RETURN(const size_t size, content_->Read(std::span(buffer).subspan(filled, wanted)));
  filled += size;
  is_drained_ = size < wanted;
  return absl::OkStatus();
}

absl::Status TraceText::ReadHead(size_t reach) {
  size_t filled = 0;
  std::optional<size_t> first_event;
  while (!first_event && !is_drained_ && filled < reach) {
    FP_RETURN_IF_ERROR(ReadMore(head_, filled, std::max(kFirstRead, filled)));
    first_event = FirstEventOffset({head_.data(), filled});
  }
  if (!first_event) {
    const bool is_kinetos = FindValue({head_.data(), filled}, "schemaVersion") &&
                            head_.find("\"deviceProperties\"") != head_.npos;
    return absl::DataLossError(is_drained_ && (is_kinetos || content_->is_cut())
                                   ? "cut off before its first event. It was truncated in a copy, "
                                     "or its writer has not finished"
                                   : "not a profile: it is JSON with no list of trace events");
  }
  if (!is_drained_ && filled - *first_event < kFirstRead / 2)
    FP_RETURN_IF_ERROR(ReadMore(head_, filled, kFirstRead));
  pending_.assign(head_, *first_event, filled - *first_event);
  head_.resize(offset_ = *first_event);
  return absl::OkStatus();
}

absl::StatusOr<TraceText::Block> TraceText::NextBlock(std::string& buffer) {
  size_t filled = pending_.size();
  if (buffer.size() < filled) buffer.resize(filled);
  pending_.copy(buffer.data(), filled);
  std::optional<size_t> cut;
  // The last event is left for a block of its own, which is the one that has the trailer.
  while (!cut && !is_drained_) {
    if (filled > kLongestJsonPart) {
      return absl::ResourceExhaustedError(
          fmt::format("too large: it goes on for over {} with no new event, which is the limit",
                      FormatBytes(kLongestJsonPart)));
    }
    FP_RETURN_IF_ERROR(ReadMore(buffer, filled,
                                std::max(kBlockSize, std::min(filled, kLongestJsonPart - filled))));
    cut = LastEventStart({buffer.data(), filled});
  }
  const size_t size = cut.value_or(filled);
  pending_.assign(buffer, size, filled - size);
  return Block{std::exchange(offset_, offset_ + size), {buffer.data(), size}, !cut};
}

absl::StatusOr<TraceEnd> TraceText::ScanBlocks(size_t workers, const BlockVisitor& visit) {
  TraceEnd end{.header = head_};
  std::mutex mutex;
  bool is_done = false;
  const auto work = [&](size_t worker) -> absl::Status {
    std::string buffer;
    std::unique_lock lock(mutex);
    while (!is_done) {
      const absl::StatusOr<Block> block = NextBlock(buffer);
      is_done = !block.ok() || block->is_last;
      FP_RETURN_IF_ERROR(block.status());
      lock.unlock();
      const EventRun run = visit(worker, *block);
      lock.lock();
      end.skipped += run.skipped;
      if (!block->is_last) continue;
      const std::string_view trailer = Trim(run.trailer.value_or(""));
      const bool is_bare_list = JsonCursor(WithoutByteOrderMark(head_)).Take('[');
      end.is_cut = !run.trailer || (!is_bare_list && !trailer.ends_with('}'));
      end.header.append("]").append(trailer);
    }
    return absl::OkStatus();
  };
  FP_RETURN_IF_ERROR(ParallelForUntilError(workers, work));
  FP_RETURN_IF_ERROR(file_.CheckUnchanged());
  end.size = offset_;
  return end;
}

}  // namespace fleetprof
