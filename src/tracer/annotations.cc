#include "fleetprof/annotations.h"

#include <pthread.h>

#include <unordered_map>

#include "tracer/records.h"
#include "tracer/window.h"

namespace fleetprof::tracer::internal {
namespace {

constexpr const char* kUnknownName = "(began before the recording)";

// A thread's latest log for each recorder.
using Logs = std::unordered_map<const Recorder*, std::shared_ptr<ThreadLog>>;

constinit thread_local ThreadLog* last_used = nullptr;

// A thread_local object could be destroyed before another whose destructor still annotates.
Logs& LogsOfThisThread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* logs) {
      last_used = nullptr;
      delete static_cast<Logs*>(logs);
    });
    return made;
  }();
  if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new Logs);
  return *static_cast<Logs*>(pthread_getspecific(key));
}

[[gnu::noinline]] ThreadLog* SwitchLog(const Recorder& recorder, uint64_t id) {
  std::shared_ptr<ThreadLog>& log = LogsOfThisThread()[&recorder];
  if (log == nullptr || log->window() != id) {
    const std::shared_ptr<Window> window = Window::Find(id);
    log = window == nullptr ? nullptr : window->Join();
  }
  return last_used = log.get();
}

// Null if the window has just closed.
inline ThreadLog* LogFor(const Recorder& recorder) {
  const uint64_t id = Window::OpenId(recorder);
  if (last_used != nullptr && last_used->window() == id) [[likely]] {
    return last_used;
  }
  return SwitchLog(recorder, id);
}

[[gnu::noinline]] void Grow(ThreadLog& log, size_t bytes) {
  const size_t added = log.Grow(bytes);
  if (const std::shared_ptr<Window> window = Window::Find(log.window())) window->Charge(added);
}

// A field that becomes the time as it is written, which is after any wait for memory.
struct Now {
  int64_t ns = 0;
};

using tracer::Put;
inline void Put(char*& at, Now) { Put(at, SteadyNs()); }

template <typename... Fields>
[[gnu::always_inline]] inline void Append(ThreadLog& log, const Fields&... fields) {
  const size_t bytes = (SizeOf(fields) + ...);
  if (!log.HasRoom(bytes)) [[unlikely]] {
    Grow(log, bytes);
  }
  char* at = log.cursor();
  (Put(at, fields), ...);
  log.Commit(at);
}

}  // namespace

Ticket Begin(Recorder& recorder, Kind kind, std::string_view name) {
  ThreadLog* log = LogFor(recorder);
  if (log == nullptr) return {};
  Append(*log, Record::kBegin, kind, name, Now());
  return {log->window(), log->number(), log->NextEventIndex()};
}

template <typename Value>
void Add(Recorder& recorder, Ticket ticket, std::string_view name, Value value) {
  ThreadLog* log = LogFor(recorder);
  if (log == nullptr || log->window() != ticket.window) return;
  Append(*log, kRecordOf<Value>, ticket.thread, ticket.index, name, value);
}

template void Add(Recorder&, Ticket, std::string_view, int64_t);
template void Add(Recorder&, Ticket, std::string_view, uint64_t);
template void Add(Recorder&, Ticket, std::string_view, double);
template void Add(Recorder&, Ticket, std::string_view, std::string_view);

void End(Recorder& recorder, Ticket ticket, const char* literal) {
  const int64_t now = SteadyNs();
  ThreadLog* log = LogFor(recorder);
  if (log == nullptr) return;
  if (log->window() != ticket.window) {
    Append(*log, Record::kEndEarly, std::string_view(literal ? literal : kUnknownName), now);
  } else if (log->number() != ticket.thread) {
    Append(*log, Record::kEndOther, ticket.thread, ticket.index, now);
  } else {
    Append(*log, Record::kEnd, ticket.index, now);
  }
}

void Count(Recorder& recorder, std::string_view name, double value) {
  if (ThreadLog* log = LogFor(recorder)) Append(*log, Record::kCount, name, value, Now());
}

}  // namespace fleetprof::tracer::internal
