// What the tools around PyTorch say in the name of a trace. Each function takes the name's StemOf.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fleetprof {

// As in rank3_trace, rank-3 and vLLM's tp1_rank3; or SGLang's ID-TP-3, if it has no other axis.
std::optional<int64_t> RankInName(std::string_view stem);

// `stem` without the number after "rank", or the separator before that number.
std::string LessRank(std::string_view stem);

// tensorboard_trace_handler writes WORKER.TIME, with the Unix time of the export in ms or ns.
struct WorkerAndTime {
  std::string_view worker;  // All of the stem, if it has no time.
  std::optional<int64_t> exported_unix_ns;
};
WorkerAndTime SplitWorkerAndTime(std::string_view stem);

// Files for which this differs are not of one capture: it is SGLang's ID and stage, or marks what
// vLLM records beside its ranks. Empty for any other name.
std::string CaptureLabelIn(std::string_view stem);

// vLLM's front end and its capture of CUDA graphs.
bool IsSideTrace(std::string_view stem);

inline constexpr std::string_view kMergedPrefix = "merged-";

// Whether `merged` is SGLang's merged-ID, and `stem` one of the files that it repeats.
bool IsMergedFrom(std::string_view merged, std::string_view stem);

}  // namespace fleetprof
