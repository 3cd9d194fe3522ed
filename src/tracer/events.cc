#include "tracer/events.h"

#include <algorithm>

#include "tracer/records.h"

namespace fleetprof::tracer {
namespace {

using Cut = Event::Cut;

class Assembler {
 public:
  explicit Assembler(const Recording& recording)
      : recording_(recording), length_(recording.end_ns - recording.begin_ns) {}

  Events Assemble() && {
    all_.threads.resize(recording_.threads.size());
    early_.resize(all_.threads.size());
    for (uint32_t thread = 0; thread < all_.threads.size(); ++thread) {
      for (const std::string_view part : recording_.threads[thread].parts) {
        for (RecordReader reader(part); !reader.AtEnd();) Read(thread, reader);
      }
    }
    for (const Ending& ending : ended_elsewhere_) End(ending);
    for (size_t thread = 0; thread < all_.threads.size(); ++thread) Order(thread);
    std::ranges::stable_sort(all_.readings, {}, &Reading::time);
    return std::move(all_);
  }

 private:
  struct Ending {
    uint32_t thread;
    uint32_t index;
    int64_t time;
  };

  int64_t TakeTime(RecordReader& reader) const {
    return std::max<int64_t>(reader.Take<int64_t>() - recording_.begin_ns, 0);
  }

  // Braces, unlike a call's arguments, are evaluated in order.
  void Read(uint32_t thread, RecordReader& reader) {
    switch (const auto record = reader.Take<Record>()) {
      case Record::kBegin: {
        const auto kind = reader.Take<internal::Kind>();
        const Event event{reader.TakeText(), TakeTime(reader), length_, kind, Cut::kAtEnd};
        if (event.begin <= length_) all_.threads[thread].events.push_back(event);
        return;
      }
      case Record::kEnd:
        return End({thread, reader.Take<uint32_t>(), TakeTime(reader)});
      case Record::kEndOther:
        return ended_elsewhere_.push_back(
            {reader.Take<uint32_t>(), reader.Take<uint32_t>(), TakeTime(reader)});
      case Record::kEndEarly:
        return early_[thread].push_back({reader.TakeText(), 0, std::min(TakeTime(reader), length_),
                                         internal::Kind::kPlain, Cut::kAtStart});
      case Record::kCount: {
        const std::string_view counter = reader.TakeText();
        const auto value = reader.Take<double>();
        const int64_t time = TakeTime(reader);
        if (time <= length_) all_.readings.push_back({counter, time, value});
        return;
      }
      case Record::kSigned:
      case Record::kUnsigned:
      case Record::kReal:
      case Record::kText: {
        ThreadEvents& owner = all_.threads[reader.Take<uint32_t>()];
        return owner.arguments.push_back({reader.Take<uint32_t>(), TakeArgument(record, reader)});
      }
    }
  }

  static Argument TakeArgument(Record record, RecordReader& reader) {
    const std::string_view name = reader.TakeText();
    if (record == Record::kText) return {name, reader.TakeText()};
    if (record == Record::kSigned) return {name, reader.Take<int64_t>()};
    if (record == Record::kUnsigned) return {name, reader.Take<uint64_t>()};
    return {name, reader.Take<double>()};
  }

  void End(const Ending& ending) {
    std::vector<Event>& events = all_.threads[ending.thread].events;
    if (ending.index >= events.size() || ending.time > length_) return;
    Event& event = events[ending.index];
    event.end = std::max(ending.time, event.begin);
    event.cut = Cut::kNo;
  }

  void Order(size_t thread) {
    ThreadEvents& own = all_.threads[thread];
    std::erase_if(own.arguments, [&](const auto& each) { return each.event >= own.events.size(); });
    if (!std::ranges::is_sorted(own.arguments, {}, &EventArgument::event)) {
      std::ranges::stable_sort(own.arguments, {}, &EventArgument::event);
    }
    // The outermost of those that began early is the last to have ended.
    own.events.insert(own.events.begin(), early_[thread].rbegin(), early_[thread].rend());
    for (EventArgument& each : own.arguments) each.event += early_[thread].size();
  }

  const Recording& recording_;
  const int64_t length_;
  Events all_;
  std::vector<std::vector<Event>> early_;
  std::vector<Ending> ended_elsewhere_;
};

}  // namespace

bool Events::empty() const {
  return readings.empty() &&
         std::ranges::all_of(threads, [](const auto& thread) { return thread.events.empty(); });
}

Events EventsOf(const Recording& recording) { return Assembler(recording).Assemble(); }

}  // namespace fleetprof::tracer
