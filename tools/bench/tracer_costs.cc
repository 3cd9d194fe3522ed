// What an annotation costs the thread that makes it.
#include <benchmark/benchmark.h>
#include <fleetprof/profiler_session.h>

#include <chrono>

namespace {

namespace tracer = fleetprof::tracer;

// Far more than any cache holds, so the cost of fresh memory is counted.
constexpr int64_t kRecordedEvents = 1'000'000;

// The barrier stands for the annotated work, which keeps the compiler from merging the two ends.
[[gnu::always_inline]] inline void Plain(int64_t) {
  const tracer::Annotation annotation("load_batch");
  benchmark::ClobberMemory();
}

[[gnu::always_inline]] inline void WithArguments(int64_t i) {
  const tracer::Annotation annotation("load_batch", {{"shard", i}, {"split", "train"}});
  benchmark::ClobberMemory();
}

[[gnu::always_inline]] inline void Counter(int64_t i) {
  tracer::Counter("queued batches", static_cast<double>(i));
  benchmark::ClobberMemory();
}

[[gnu::always_inline]] inline void TwoClockReads(int64_t) {
  benchmark::DoNotOptimize(std::chrono::steady_clock::now());
  benchmark::DoNotOptimize(std::chrono::steady_clock::now());
}

template <void (*Work)(int64_t)>
void Off(benchmark::State& state) {
  int64_t i = 0;
  for ([[maybe_unused]] const auto& iteration : state) Work(++i);
}

template <void (*Work)(int64_t)>
void On(benchmark::State& state) {
  const auto session = tracer::ProfilerSession::Start().value();
  Off<Work>(state);
  if (!tracer::Recorder::Default().recording()) state.SkipWithError("the window closed early");
}

BENCHMARK(Off<TwoClockReads>)->Name("two clock reads")->Iterations(kRecordedEvents);
BENCHMARK(Off<Plain>)->Name("annotation, off");
BENCHMARK(Off<WithArguments>)->Name("with two arguments, off");
BENCHMARK(Off<Counter>)->Name("counter, off");
BENCHMARK(On<Plain>)->Name("annotation, on")->Iterations(kRecordedEvents);
BENCHMARK(On<WithArguments>)->Name("with two arguments, on")->Iterations(kRecordedEvents);
BENCHMARK(On<Counter>)->Name("counter, on")->Iterations(kRecordedEvents);

}  // namespace

BENCHMARK_MAIN();
