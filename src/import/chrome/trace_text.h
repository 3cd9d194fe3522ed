// The text of a Chrome trace, which is too large to hold.
#pragma once

#include <memory>
#include <mutex>
#include "base/parallel.h"
#include "import/chrome/events.h"
#include "store/unpack.h"

namespace fleetprof {

// No event, and nothing before or after the events, may be longer.
inline constexpr size_t kLongestJsonPart = 64 << 20;

// Whether the file's content, unpacked, begins as JSON does.
absl::StatusOr<bool> HoldsJson(const FileReader& file);

// What a pass over all the events learns besides.
struct TraceEnd {
  std::string header;  // All that stands before and after the events, for FindValue.
  uint64_t size = 0;   // Of the text.
  uint64_t skipped = 0;
  bool is_cut = false;

  // For the trace's warnings.
  std::vector<std::string> Losses() const;
};

// Streams a Chrome trace, packed or not, as blocks of whole events. It holds one for each thread.
class TraceText {
 public:
  // Reads up to the first event. DATA_LOSS if there is no list of events within `reach` bytes.
  // `file` must outlive the result.
  static absl::StatusOr<std::unique_ptr<TraceText>> Open(const FileReader& file,
                                                         size_t reach = kLongestJsonPart);

  // What stands before the events.
  const std::string& head() const { return head_; }
  // The first events: a few kilobytes, which may end anywhere. Empty once Scan has begun.
  std::string_view start() const { return pending_; }
  bool is_all_read() const { return is_drained_; }

  // Calls `visit(worker, offset, event, arguments)` for each event, with the offset of its text in
  // the unpacked file. The `workers` run at once; a single one goes in the file's order. Call it
  // once.
  template <typename Arguments, typename Visit>
  absl::StatusOr<TraceEnd> Scan(size_t workers, const Visit& visit) {
    return ScanBlocks(workers, [&](size_t worker, const Block& block) {
      return ForEachEvent<Arguments>(
          block.text, block.is_last, [&](const ChromeEvent& event, Arguments& arguments) {
            visit(worker, block.offset + (event.text.data() - block.text.data()), event, arguments);
          });
    });
  }

 private:
  struct Block {
    uint64_t offset;
    std::string_view text;
    bool is_last;
  };
  using BlockVisitor = std::function<EventRun(size_t worker, const Block&)>;

  TraceText(const FileReader& file, std::unique_ptr<Unpacker> content)
      : file_(file), content_(std::move(content)) {}

  absl::Status ReadMore(std::string& buffer, size_t& filled, size_t wanted);
  absl::Status ReadHead(size_t reach);
  absl::StatusOr<Block> NextBlock(std::string& buffer);
  absl::StatusOr<TraceEnd> ScanBlocks(size_t workers, const BlockVisitor& visit);

  const FileReader& file_;
  const std::unique_ptr<Unpacker> content_;
  std::string head_;
  std::string pending_;  // Read, and in no block yet.
  uint64_t offset_ = 0;  // Of `pending_`.
  bool is_drained_ = false;
};

}  // namespace fleetprof
