// Marks what a C++ program does, for a ProfilerSession or a ProfilerServer to record.
//
//   for (int64_t i = 0;; ++i) {
//     tracer::Step step("train", i);
//     {
//       tracer::Annotation load("load_batch", {{"shard", shard}, {"file", path}});
//       ...
//     }
//     tracer::Counter("queued batches", queue.size());
//   }
//
// All of it may be used on any thread, though not in a signal handler. While nothing records, an
// annotation only tests a flag. All text is copied at once.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

namespace fleetprof::tracer {

// Where the events of one host go. Most programs never name it. One that stands for several hosts
// makes a recorder for each, which must outlive the annotations, sessions and servers that use it.
class Recorder {
 public:
  static constexpr Recorder& Default() { return default_; }

  bool recording() const { return window_.load(std::memory_order_relaxed) != 0; }

 private:
  friend class Window;

  static Recorder default_;
  std::atomic<uint64_t> window_ = 0;  // The id of the open one.
  std::atomic<bool> reserved_ = false;
};

// An event's name: any string. Prefer a literal, and put what varies in arguments. Only a literal
// is still known if the event began before the recording did.
class Name {
 public:
  template <size_t N>
  consteval Name(const char (&literal)[N]) : text_(literal), literal_(literal) {}
  template <size_t N>
  Name(char (&buffer)[N]) : text_(buffer) {}
  template <std::convertible_to<std::string_view> Text>
  Name(const Text& text) : text_(text) {}

 private:
  friend class Annotation;

  std::string_view text_;
  const char* literal_ = nullptr;
};

// A named number or text, shown with its event and found by SQL.
struct Argument {
  Argument(std::string_view key, std::signed_integral auto number)
      : name(key), value(int64_t{number}) {}
  Argument(std::string_view key, std::unsigned_integral auto number)
      : name(key), value(uint64_t{number}) {}
  Argument(std::string_view key, double number) : name(key), value(number) {}
  Argument(std::string_view key, std::string_view text) : name(key), value(text) {}

  std::string_view name;
  std::variant<int64_t, uint64_t, double, std::string_view> value;
};

using Arguments = std::initializer_list<Argument>;

namespace internal {

enum class Kind : uint8_t {
  kPlain,
  kStep,
  kOp,
  kAllReduce,
  kAllGather,
  kAllToAll,
  kReduceScatter,
  kBroadcast,
  kBarrier,
};

// Which event of which window an annotation began. All zero if none.
struct Ticket {
  uint64_t window = 0;
  uint32_t thread = 0;
  uint32_t index = 0;
};

Ticket Begin(Recorder& recorder, Kind kind, std::string_view name);
template <typename Value>
void Add(Recorder& recorder, Ticket ticket, std::string_view name, Value value);
void End(Recorder& recorder, Ticket ticket, const char* literal);
void Count(Recorder& recorder, std::string_view name, double value);

}  // namespace internal

// An event that lasts as long as this object. It is shown on the thread that began it, and may end
// on another. If it crosses the start or the end of the recording, the part inside is kept, with
// the argument "cut"; it is then no step, op or collective, as its length is not known.
class Annotation {
 public:
  [[nodiscard, gnu::always_inline]] explicit Annotation(Name name, Arguments arguments = {},
                                                        Recorder& recorder = Recorder::Default())
      : Annotation(internal::Kind::kPlain, name, arguments, recorder) {}

  [[gnu::always_inline]] ~Annotation() {
    if (recorder_.recording()) [[unlikely]] {
      internal::End(recorder_, ticket_, literal_);
    }
  }

  Annotation(const Annotation&) = delete;
  Annotation& operator=(const Annotation&) = delete;

  // Whether its start was recorded. Test it before working out a costly argument.
  bool recorded() const { return ticket_.window != 0; }

  // Adds arguments that are known only later, such as a result. Does nothing unless recorded.
  [[gnu::always_inline]] void Add(Arguments arguments) {
    if (!recorded()) [[likely]] {
      return;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < arguments.size(); ++i) {
      const auto& [name, value] = arguments.begin()[i];
      if (const auto* whole = std::get_if<int64_t>(&value)) AddOne(name, *whole);
      if (const auto* natural = std::get_if<uint64_t>(&value)) AddOne(name, *natural);
      if (const auto* real = std::get_if<double>(&value)) AddOne(name, *real);
      if (const auto* text = std::get_if<std::string_view>(&value)) AddOne(name, Rebuilt(*text));
    }
  }

 protected:
  [[gnu::always_inline]] Annotation(internal::Kind kind, Name name, Arguments arguments,
                                    Recorder& recorder)
      : recorder_(recorder), literal_(name.literal_) {
    if (recorder.recording()) [[unlikely]] {
      ticket_ = internal::Begin(recorder, kind, Rebuilt(name.text_));
      Add(arguments);
    }
  }

 private:
  // When the library is handed only scalars, from inlined code, the compiler builds no name and no
  // argument unless it is recorded.
  [[gnu::always_inline]] static std::string_view Rebuilt(const std::string_view& text) {
    return {text.data(), text.size()};
  }

  template <typename Value>
  [[gnu::always_inline]] void AddOne(const std::string_view& name, Value value) {
    internal::Add(recorder_, ticket_, Rebuilt(name), value);
  }

  Recorder& recorder_;
  const char* literal_;
  internal::Ticket ticket_;
};

// One turn of the main loop. Reports give their figures by the step, and match hosts by `number`.
class Step : public Annotation {
 public:
  [[nodiscard, gnu::always_inline]] Step(Name name, int64_t number,
                                         Recorder& recorder = Recorder::Default())
      : Annotation(internal::Kind::kStep, name, {}, recorder) {
    Add({{"step_num", number}});
  }
};

// The work that the program exists for. Reports count it as compute, and rank it among the ops.
class Op : public Annotation {
 public:
  [[nodiscard, gnu::always_inline]] explicit Op(Name name, Arguments arguments = {},
                                                Recorder& recorder = Recorder::Default())
      : Annotation(internal::Kind::kOp, name, arguments, recorder) {}
};

// A call that blocks until other hosts have made it too. Reports align the hosts' clocks by it, and
// name the host that the others wait for. Hosts that use one kind and name form a group, so give
// each group of the job, and each such call of a step, a name of its own.
class Collective : public Annotation {
 public:
  enum class Kind : uint8_t {
    kAllReduce = static_cast<uint8_t>(internal::Kind::kAllReduce),
    kAllGather,
    kAllToAll,
    kReduceScatter,
    kBroadcast,
    kBarrier,
  };
  using enum Kind;

  [[nodiscard, gnu::always_inline]] Collective(Kind kind, Name name, Arguments arguments = {},
                                               Recorder& recorder = Recorder::Default())
      : Annotation(static_cast<internal::Kind>(kind), name, arguments, recorder) {}
};

// A reading of something that varies, such as a queue's length. The timeline draws it as a graph.
inline void Counter(std::string_view name, double value, Recorder& recorder = Recorder::Default()) {
  if (recorder.recording()) [[unlikely]] {
    internal::Count(recorder, name, value);
  }
}

}  // namespace fleetprof::tracer
