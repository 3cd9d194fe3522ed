// Chrome's trace JSON as PyTorch, JAX and `export` write it, from its text to every view.
#include <fmt/core.h>

#include "harness/fuzzer.h"
#include "harness/views.h"
#include "import/chrome/outline.h"
#include "import/import_host.h"
#include "import/xla/program_library.h"
#include "session/stored/summary.h"
#include "store/gzip.h"
#include "store/memory_file.h"

namespace fleetprof::test {
namespace {

constexpr uint32_t kUse = 1, kFile = 2;  // A file for each host.
// Of a file. An event is made of fields, so that most changes leave its JSON valid.
constexpr uint32_t kHead = 1, kEvent = 2, kTail = 3, kIsPacked = 4, kBytesLost = 5;
constexpr uint32_t kPhase = 1, kCategory = 2, kName = 3, kProcess = 4, kThread = 5, kStart = 6,
                   kDuration = 7, kArgument = 8;
constexpr uint32_t kKey = 1, kJson = 2, kNumber = 3;

constexpr int64_t kDecode = 0, kSomeSteps = 1, kFirstView = 2;
constexpr int64_t kUses = kFirstView + kViews.size();
constexpr size_t kMostHosts = 3;

std::string TextOfEvent(Message event) {
  std::string arguments;
  for (const Message argument : event.Children(kArgument)) {
    const std::string_view json = argument.Text(kJson);
    arguments += fmt::format("{}\"{}\": {}", arguments.empty() ? "" : ", ", argument.Text(kKey),
                             json.empty() ? std::to_string(argument.Int(kNumber)) : json);
  }
  return fmt::format(
      R"({{"ph": "{}", "cat": "{}", "name": "{}", "pid": {}, "tid": {}, "ts": {}.5, "dur": {}, "args": {{{}}}}})",
      event.Text(kPhase), event.Text(kCategory), event.Text(kName), event.Int(kProcess),
      event.Int(kThread), event.Int(kStart), event.Int(kDuration), arguments);
}

std::string BytesOfFile(Message file) {
  std::string text(file.Text(kHead));
  std::string_view separator;
  for (const Message event : file.Children(kEvent))
    text.append(std::exchange(separator, ",\n")).append(TextOfEvent(event));
  text += file.Text(kTail);
  if (file.Int(kIsPacked) % 2 != 0) text = Gzip(Gzip::Effort::kFastest).Compress(text, true);
  text.resize(text.size() - static_cast<uint64_t>(file.Int(kBytesLost)) % (text.size() + 1));
  return text;
}

bool Decode(const std::string& bytes) {
  const auto file = std::make_shared<MemoryFile>(bytes);
  ReadTraceOutline(*file, OutlineDepth::kHead).IgnoreError();
  const absl::StatusOr<TraceOutline> outline = ReadTraceOutline(*file, OutlineDepth::kWhole);
  const bool has_parts = outline.ok() && !outline->parts.empty();
  const absl::StatusOr<HostModel> model =
      ImportHost(file, has_parts ? std::optional(outline->parts.back().id) : std::nullopt);
  if (!model.ok()) return false;
  // What guards the cache against unsound summaries must let through those that are made.
  ProgramLibrary programs;
  const std::string summary = stored::EncodeSummary(Summarise("", *model, programs));
  Require(stored::DecodeSummary(summary) || model->trace.end > kMaxPicos);
  // An event that was read once can be read again.
  Require(ViewArguments(model->trace));
  return true;
}

std::string Number(const std::string& key, int64_t value) {
  return Sub(kArgument, Sub(kKey, key) + Int(kNumber, value));
}

std::string Json(const std::string& key, const std::string& json) {
  return Sub(kArgument, Sub(kKey, key) + Sub(kJson, json));
}

struct SeedTrack {
  std::string Span(const std::string& category, const std::string& name, int64_t start,
                   int64_t duration, const std::string& arguments = "",
                   const std::string& phase = "X") const {
    return Sub(kEvent, Sub(kPhase, phase) + Sub(kCategory, category) + Sub(kName, name) +
                           Int(kProcess, process) + Int(kThread, thread) + Int(kStart, start) +
                           Int(kDuration, duration) + arguments + shared);
  }
  std::string Name(const std::string& what, const std::string& name) const {
    return Span("", what + "_name", 0, 0, Json("name", '"' + name + '"'), "M");
  }

  int64_t process;
  int64_t thread;
  std::string shared;
};

std::string StepOfRank(int64_t rank, int64_t step, bool on_gpu, const std::string& marker,
                       const std::string& shared) {
  const SeedTrack main{100, 100, shared};
  const SeedTrack worker{100, 101, shared};
  const SeedTrack stream{0, 7, shared};
  const int64_t at = 1000 * step + 10 * rank + 1;
  const auto launch = [&](int64_t offset, const std::string& category, const std::string& name) {
    const std::string id = Number("correlation", at + offset);
    return !on_gpu ? ""
                   : main.Span("cuda_runtime", "cudaLaunchKernel", at + offset, 2, id) +
                         stream.Span(category, name, at + offset + 20, 50,
                                     id + Json("grid", "[1, 2, 3]") + Number("bytes", 64));
  };
  const std::string image =
      Json("Input Dims", "[[1, 3, 8, 8], [4, 3, 3, 3], [], [], [], [], [], [], []]") +
      Json("Input type", R"(["float", "float"])") +
      Json("Concrete Inputs", R"(["", "", "", "[1, 1]", "[0]", "[1]", "False", "[0]", "1"])");
  const std::string group = Json("Collective name", step == 1 ? "\"send\"" : "\"allreduce\"") +
                            Json("Process Group Name", "\"0\"") + Json("dtype", "\"Float\"") +
                            Number("In msg nelems", 8) + Number("Group size", 2) +
                            Number("Dst Rank", 1 - rank) + Number("Seq", step);
  return main.Span("user_annotation", marker + std::to_string(step), at, 990) +
         main.Span("user_annotation", "enumerate(DataLoader)#_Iter.__next__", at + 1, 50) +
         main.Span("python_function", "nn.Module: Net_0", at + 100, 200) +
         main.Span("python_function", "net.py(7): forward", at + 101, 190) +
         main.Span("cpu_op", "aten::convolution", at + 110, 90,
                   image + Number("Sequence number", step)) +
         launch(120, "kernel", "conv") + launch(190, "gpu_memcpy", "Memcpy HtoD") +
         main.Span("cpu_instant_event", "[memory]", at + 130, 0,
                   Number("Bytes", 64 - 64 * step) + Number("Addr", 8) +
                       Number("Total Allocated", 64) + Number("Total Reserved", 128) +
                       Number("Device Type", on_gpu),
                   "i") +
         main.Span("cpu_op", "autograd::engine::evaluate_function: X", at + 400, 200,
                   Number("Sequence number", step) + Number("Fwd thread id", 1)) +
         main.Span("cpu_op", "record_param_comms", at + 500, 20, group) +
         launch(505, "kernel", "ncclDevKernel_Generic(x)") +
         (on_gpu ? main.Span("cuda_runtime", "cudaDeviceSynchronize", at + 560, 30)
                 : worker.Span("user_annotation", "gloo:all_reduce", at + 520, 100 - 10 * rank,
                               image)) +
         main.Span("user_annotation", "Optimizer.step#SGD.step", at + 800, 50);
}

std::string KinetoSeed(int64_t rank, bool on_gpu, const std::string& marker = "ProfilerStep#",
                       const std::string& shared = "") {
  std::string file = Sub(
      kHead,
      fmt::format(
          R"({{"deviceProperties": [{{"id": 0, "name": "NVIDIA H200", "totalGlobalMem": 4096}}], "distributedInfo": {{"rank": {}, "world_size": 2, "pg_config": [{{"pg_name": "0", "ranks": [0, 1]}}]}}, "traceEvents": [)",
          rank));
  for (int64_t step = 0; step < 3; ++step) file += StepOfRank(rank, step, on_gpu, marker, shared);
  return file + Sub(kTail, R"(], "baseTimeNanoseconds": 1700000000000000000})") +
         Int(kIsPacked, rank);
}

// `host` is empty for JAX's own copy, and has a space at its end for an export.
std::string CopySeed(const std::string& host, const std::string& category) {
  const SeedTrack programs{1, 2};
  const SeedTrack ops{1, 3};
  std::string file = Sub(kHead, R"({"traceEvents":[)") +
                     ops.Name("process", host + "/device:TPU:0") +
                     programs.Name("thread", "XLA Modules") + ops.Name("thread", "XLA Ops");
  for (int64_t at = 0; at < 300; at += 100) {
    file += programs.Span("", "jit_f(12)", at, 90, Json("run_id", "\"7\"")) +
            ops.Span("", "fusion.1", at + 1, 50,
                     Json("hlo_category", "\"loop fusion\"") +
                         Json("long_name", "\"%fusion.1 = f32[] fusion()\"") + Number("flops", 5) +
                         Number("start_ps", at * 1'000'000) + Json("category", category));
  }
  return file + Sub(kTail, ",{}]}");
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  seeds.push_back(Int(kUse, kDecode) + Sub(kFile, CopySeed("h ", "\"kernel\"")));
  for (int64_t use = 0; use < kUses; ++use) {
    for (const std::string& file :
         {KinetoSeed(0, true, "step[DECODE bs="), KinetoSeed(1, false, "other "),
          KinetoSeed(1, true, "ProfilerStep#", Number("rank", 1)), CopySeed("", "1"),
          CopySeed("h ", "1")}) {
      seeds.push_back(Int(kUse, use) + Sub(kFile, file));
    }
    for (const bool on_gpu : {true, false})
      seeds.push_back(Int(kUse, use) + Sub(kFile, KinetoSeed(0, on_gpu)) +
                      Sub(kFile, KinetoSeed(1, on_gpu)));
  }
  return seeds;
}

bool Try(Message input) {
  std::vector<std::string> files;
  for (const Message file : input.Children(kFile)) files.push_back(BytesOfFile(file));
  if (files.empty() || files.size() > kMostHosts) return false;
  const int64_t use = static_cast<uint64_t>(input.Int(kUse)) % kUses;
  if (use == kDecode) return Decode(files[0]);
  const Session session = SessionOf(files);
  return use == kSomeSteps ? ViewSelectedTables(session, {.steps = StepRange{1, 2}})
                           : kViews[use - kFirstView](session);
}

}  // namespace fleetprof::test
