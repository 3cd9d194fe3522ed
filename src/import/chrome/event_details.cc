#include "import/chrome/event_details.h"
#include <array>
#include <deque>
#include "base/ascii.h"
#include "base/lazy.h"
#include "base/number.h"
#include "import/chrome/events.h"
#include "store/unpack.h"

namespace fleetprof {
namespace {

class EventDetails final : public Details {
 public:
  EventDetails(std::shared_ptr<const FileReader> file, TextPlaces places)
      : file_(std::move(file)), places_(std::move(places)) {}

  absl::StatusOr<std::vector<Argument>> Arguments(size_t plane, size_t track,
                                                  uint32_t stored_index) const override {
    const std::unique_ptr<ArgumentReader> reader = NewArgumentReader();
    FP_ASSIGN_OR_RETURN(const auto entries, reader->Read(plane, track, stored_index));
    std::vector<Argument> arguments;
    for (const auto& [name, value] : entries) arguments.push_back(Argument::CopyOf(name, value));
    return arguments;
  }

  std::unique_ptr<ArgumentReader> NewArgumentReader() const override;

  absl::Status VisitEvents(size_t plane, size_t track, std::span<const std::string_view> names,
                           const Visitor& visit, Visits) const override {
    const std::unique_ptr<ArgumentReader> reader = NewArgumentReader();
    std::vector<ArgumentView> found(names.size());
    for (uint32_t event = 0; event < places_[plane][track].size(); ++event) {
      FP_ASSIGN_OR_RETURN(const auto entries, reader->Read(plane, track, event));
      for (size_t i = 0; i < names.size(); ++i) found[i] = ValueIn(entries, names[i]);
      visit(event, found);
    }
    return absl::OkStatus();
  }

  absl::Status VisitTypes(size_t, std::span<const uint64_t> stored_ids,
                          std::span<const std::string_view> names,
                          const Visitor& visit) const override {
    const std::vector<ArgumentView> absent(names.size());
    for (size_t i = 0; i < stored_ids.size(); ++i) visit(i, absent);
    return absl::OkStatus();
  }

  bool MayHave(size_t, std::string_view) const override { return true; }
  bool TrackMayHave(size_t, size_t, std::span<const std::string_view>) const override {
    return true;
  }
  absl::Status VisitPrograms(const ProgramVisitor&) const override { return absl::OkStatus(); }

  TextPlace PlaceOf(size_t plane, size_t track, uint32_t event) const {
    return places_[plane][track][event];
  }

  // Fills `text` from `offset`, or with what is left of the file.
  absl::Status ReadText(uint64_t offset, size_t size, std::string& text) const {
    const auto& unpacked = unpacked_.Get([&] { return OpenUnpacked(file_, IfCut::kKeepTheStart); });
    FP_RETURN_IF_ERROR(unpacked.status());
    const FileReader& source = **unpacked;
    text.resize(std::min<uint64_t>(size, source.size() - std::min(offset, source.size())));
    FP_RETURN_IF_ERROR(source.ReadAt(offset, text));
    return source.CheckUnchanged();
  }

 private:
  const std::shared_ptr<const FileReader> file_;
  const TextPlaces places_;
  Lazy<absl::StatusOr<std::shared_ptr<const FileReader>>> unpacked_;
};

class EventReader final : public ArgumentReader {
 public:
  explicit EventReader(const EventDetails& details) : details_(details) {}

  absl::StatusOr<std::span<const Entry>> Read(size_t plane, size_t track,
                                              uint32_t stored_index) override {
    return ReadOwn(plane, track, stored_index);
  }

  absl::StatusOr<std::span<const Entry>> ReadShared(size_t, uint64_t) override {
    return std::span<const Entry>();
  }

  absl::StatusOr<std::span<const Entry>> ReadOwn(size_t plane, size_t track,
                                                 uint32_t stored_index) override {
    FP_ASSIGN_OR_RETURN(const std::string_view text,
                        TextAt(details_.PlaceOf(plane, track, stored_index)));
    ChromeEvent event;
    arguments_.list.clear();
    if (!ReadEvent(JsonCursor(text), event, arguments_) &&
        !ReadDamagedEvent(text, event, arguments_))
      return absl::AbortedError("it has changed since it was read");
    entries_.clear();
    if (!texts_.empty()) texts_.clear();
    if (!event.category.empty())
      entries_.push_back({"category", ValueOf({RawJson::Kind::kString, event.category})});
    for (const auto& [key, value] : arguments_.list)
      entries_.push_back({TextOf({RawJson::Kind::kString, key}), ValueOf(value)});
    return entries_;
  }

 private:
  struct Page {
    uint64_t offset = 0;
    std::string text;
    uint64_t last_use = 0;
  };

  // A thread's events come from a few parts of the file, in each of which they are in order.
  absl::StatusOr<std::string_view> TextAt(TextPlace place) {
    const auto holds = [&](const Page& page) {
      return place.offset >= page.offset &&
             place.offset - page.offset + place.size <= page.text.size();
    };
    Page* page = std::ranges::find_if(pages_, holds);
    if (page == pages_.end()) {
      constexpr size_t kPageSize = 32 << 10;
      page = std::ranges::min_element(pages_, {}, &Page::last_use);
      page->offset = place.offset;
      FP_RETURN_IF_ERROR(details_.ReadText(place.offset, kPageSize + place.size, page->text));
      if (!holds(*page)) return absl::AbortedError("it has changed since it was read");
    }
    page->last_use = ++uses_;
    return std::string_view(page->text).substr(place.offset - page->offset, place.size);
  }

  std::string_view TextOf(const RawJson& value) {
    const char reason_to_copy = value.kind == RawJson::Kind::kString ? '\\' : ' ';
    const bool is_ready =
        IsPlainAscii(value.raw) && value.raw.find(reason_to_copy) == value.raw.npos;
    return is_ready ? value.raw : texts_.emplace_back(value.Text());
  }

  ArgumentView ValueOf(const RawJson& value) {
    if (value.kind == RawJson::Kind::kWord) {
      if (value.raw.empty() || value.raw == "null") return {};
      if (const auto number = NumberIn<int64_t>(value.raw)) return ArgumentView(*number);
      if (const auto number = NumberIn<uint64_t>(value.raw)) return ArgumentView(*number);
      if (const auto number = NumberIn<double>(value.raw)) return ArgumentView(*number);
    }
    return ArgumentView(TextOf(value));
  }

  const EventDetails& details_;
  std::array<Page, 8> pages_;
  uint64_t uses_ = 0;
  AllArguments arguments_;
  std::vector<Entry> entries_;
  std::deque<std::string> texts_;
};

std::unique_ptr<ArgumentReader> EventDetails::NewArgumentReader() const {
  return std::make_unique<EventReader>(*this);
}

}  // namespace

std::shared_ptr<const Details> MakeEventDetails(std::shared_ptr<const FileReader> file,
                                                TextPlaces places) {
  return std::make_shared<EventDetails>(std::move(file), std::move(places));
}

}  // namespace fleetprof
