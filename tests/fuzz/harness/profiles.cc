#include "harness/profiles.h"

#include "support/proto_fields.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {
namespace {

constexpr int64_t kSteps = 6;
constexpr int64_t kStep = 10 * kMs;

XSpaceBuilder WithProgram() {
  XSpaceBuilder space;
  space.SetStartTime(kSomeUnixNs);
  space.Plane("/host:metadata").metadata["jit_step(7)"].stats = {
      {"Hlo Proto", RawBytes{SeedProgram()}}};
  return space;
}

void AddHostStep(XSpaceBuilder& space, int64_t step, int64_t late_ms) {
  space.Thread("python")
      .Add("train", step * kStep, kStep, {{"step_num", step}, {"_r", 1}})
      .Add("load_batch", step * kStep, (1 + late_ms) * kMs)
      .Add("PjitFunction(step)", step * kStep + (1 + late_ms) * kMs, kMs,
           {{"_pt", 0}, {"_p", step}});
}

Stats KernelOf(const std::string& op, int64_t id) {
  return {{"hlo_op", op}, {"hlo_module", "jit_step"}, {"program_id", 7}, {"correlation_id", id}};
}

void DescribeTpu(PlaneBuilder& core) {
  core.stats = {{"peak_teraflops_per_second", 2.0},
                {"peak_hbm_bw_gigabytes_per_second", 100.0},
                {"device_type_string", "TPU v6 Lite"}};
  core.metadata["while.1"].stats = {{"hlo_category", "while"}, {"flops", 6000}};
  core.metadata["fusion.2"].stats = {
      {"hlo_category", "loop fusion"},
      {"program_id", 7},
      {"flops", 3000},
      {"bytes_accessed", 300},
      {"source", "f.py:2"},
      {"tf_op", "jit(f)/layer/mul:"},
      {"memory_access_breakdown", RawBytes{Sub(1, Int(1, 1) + Int(2, 1) + Int(3, 300))}}};
  for (const std::string op : {"send", "recv-done"}) {
    core.metadata[op].stats = {{"hlo_category", "host " + op}, {"program_id", 7}};
  }
}

std::string TpuProfile() {
  const std::string reduce = "%r = f32[8]{0} all-reduce(f32[8]{0} %x), replica_groups=[1,2]<=[2]";
  const std::string counter = "VF_CHIP_TC_TCS_TC_MISC_TCS_STATS_TCS_STATS_COUNTERS_UNPRIVILEGED_";
  XSpaceBuilder space = WithProgram();
  PlaneBuilder& core = space.Plane("/device:TPU:0");
  PlaneBuilder& sparse = space.Plane("/device:TPU:0 SparseCore 0");
  DescribeTpu(core);
  core.metadata[reduce] = {"r", {{"hlo_category", "all-reduce"}}};
  for (int64_t step = 0; step < 4; ++step) {
    const int64_t t = step * kStep;
    const Stats run = {{"run_id", step}, {"queue_id", 0}, {"device_ordinal", 0}};
    const Stats offload = {{"offload_core_id", 0}, {"tc_offload_start_id", step}};
    AddHostStep(space, step, 0);
    space.Thread("runtime").Add("DoEnqueueProgram", t + kMs, kUs, run);
    core.Line("Steps").Add(std::to_string(step), t + 2 * kMs, 8 * kMs);
    core.Line("XLA Modules").Add("jit_step(7)", t + 2 * kMs, 8 * kMs, run);
    core.Line("XLA Ops")
        .Add("while.1", t + 2 * kMs, 3 * kMs, offload)
        .Add("fusion.2", t + 3 * kMs, kMs, {{"device_offset_ps", t}, {"device_duration_ps", kUs}})
        .Add("send", t + 5 * kMs, kMs)
        .Add("recv-done", t + 7 * kMs, kMs)
        .Add(reduce, t + 8 * kMs, kMs);
    sparse.Line("Sparse Core Modules").Add("embed(1)", t + 2 * kMs, kMs, offload);
    sparse.Line("Sparse Core Ops").Add("gather.5", t + 2 * kMs, kUs);
  }
  core.Line("XLA Ops").Add("fusion.2", 0, kMs, {{"self_duration_ps", kUs}});
  core.Line("XLA Ops").events.back().occurrences = 6;
  core.Line("matmul")
      .Add(counter + "COUNT_CYCLES", 0, 0, {{"counter_value", 1000}})
      .Add(counter + "COUNT_VLD_INSTRUCTION_0", 0, 0, {{"counter_value", 300}});
  return space.Bytes();
}

Stats BlockAt(int64_t address, int64_t heap) {
  return {{"allocator_name", "bfc"}, {"bytes_allocated", heap}, {"bytes_reserved", 500},
          {"bytes_available", 9000}, {"allocation_bytes", 100}, {"addr", address},
          {"tf_op", "dense"},        {"data_type", 14},         {"shape", "[5,10]"}};
}

std::string TensorFlowProfile() {
  XSpaceBuilder space;
  space.warnings = {"some events were dropped"};
  space.Plane("Task Environment").stats = {
      {"profile_start_time", kSomeUnixNs},
      {"profile_stop_time", kSomeUnixNs + 50'000'000},
      {"profile_options", RawBytes{Int(2, 3) + Sub(12, Sub(1, "mode") + Sub(2, Sub(1, "all")))}}};
  for (int64_t step = 0; step < 3; ++step) {
    const int64_t t = step * kStep;
    space.Thread("python")
        .Add("train", t, kStep, {{"step_num", step}})
        .Add("IteratorGetNextOp::DoCompute", t, kMs, {{"id", 4}, {"iter_num", step}})
        .Add("Iterator::Prefetch", t, kMs, {{"id", 1}})
        .Add("EagerExecute", t + kMs, 3 * kMs, {{"is_func", 0}})
        .Add("gradient_tape/dense:MatMul", t + kMs, 2 * kMs)
        .Add("MemoryAllocation", t + 2 * kMs, 0, BlockAt(step, 1100))
        .Add("MemoryDeallocation", t + 3 * kMs, 0, BlockAt(step, 1000));
    space.Thread("data").Add("Iterator::Prefetch::Map", t, 2 * kMs, {{"id", 2}, {"parent_id", 1}});
    space.Thread("executor")
        .Add("ExecutorState::Process", t + 4 * kMs, kMs, {{"id", 4}, {"iter_num", step}})
        .Add("ExecutorState::ProcessAsync::Start", t + 4 * kMs, kUs,
             {{"kernel_type", "_Recv"}, {"name", "w"}, {"_p", step}})
        .Add("sum:CollectiveReduceV2", t + 5 * kMs, 2 * kMs,
             {{"group_key", 1}, {"group_size", 2}, {"shape", "(float[10,5])"}})
        .Add("ExecutorState::ProcessAsync::Done", t + 8 * kMs, kMs,
             {{"kernel_type", "_Recv"}, {"_c", step}});
  }
  return space.Bytes();
}

std::string ServerProfile() {
  XSpaceBuilder space;
  for (int64_t request = 0; request < 4; ++request) {
    const int64_t t = request * kStep;
    space.Thread("client")
        .Add("SessionRun", t, 8 * kMs, {{"_r", -1}, {"model_id", InlineText{"m"}}})
        .Add("ScheduleWithoutSplit", t + kMs, kMs,
             {{"batching_input_task_size", 6}, {"_pt", 0}, {"_p", request}});
    space.Thread("batcher")
        .Add("ProcessBatch", t + 2 * kMs, 5 * kMs, {{"_ct", 0}, {"_c", request}})
        .Add("ConcatInputTensors", t + 2 * kMs, kUs,
             {{"batch_size_after_padding", 8}, {"padding_amount", 2}})
        .Add("dense:MatMul", t + 3 * kMs, kMs)
        .Add("cuLaunchKernel", t + 3 * kMs, kUs, {{"correlation_id", request}});
    space.Plane("/device:GPU:0")
        .Line("Stream #1")
        .Add("gemm", t + 4 * kMs, kMs, {{"correlation_id", request}});
  }
  return space.Bytes();
}

}  // namespace

std::string CpuProfile(int64_t late_ms) {
  XSpaceBuilder space = WithProgram();
  space.Thread("python").Add("backend_compile", -kMs, kMs);
  for (int64_t step = 0; step < kSteps; ++step) {
    const int64_t t = step * kStep + (2 + late_ms) * kMs;
    AddHostStep(space, step, late_ms);
    space.Thread("tf_XLAEigen/1")
        .Add("ThunkExecutor::Execute", t, (7 - late_ms) * kMs, {{"_ct", 0}, {"_c", step}})
        .AddOp("dot.1", t, kMs)
        .AddOp("all-reduce.3", t + kMs, (6 - late_ms) * kMs);
  }
  return space.Bytes();
}

std::string GpuProfile(int64_t late_ms) {
  XSpaceBuilder space = WithProgram();
  PlaneBuilder& gpu = space.Plane("/device:GPU:0");
  gpu.stats = {{"device_vendor", "Nvidia"}, {"clock_rate", 1'000'000},
               {"core_count", 100},         {"compute_cap_major", 9},
               {"compute_cap_minor", 0},    {"memory_bandwidth", 1'000'000}};
  for (int64_t step = 0; step < kSteps; ++step) {
    const int64_t t = step * kStep + (2 + late_ms) * kMs;
    Stats gemm = KernelOf("fusion.2", 2 * step);
    gemm.insert(gemm.end(), {{"tf_op", "net/dense:MatMul"},
                             {"kernel_details", "regs:8 grid:1,1,1 block:32,1,1 occ_pct:50"}});
    AddHostStep(space, step, late_ms);
    space.Thread("python").Add("cuLaunchKernel", t - kMs, kUs, {{"correlation_id", 2 * step}});
    gpu.Line("Stream #7(Compute)")
        .Add("h884gemm", t, kMs, gemm)
        .Add("ncclKernel_AllReduce", t + kMs, (6 - late_ms) * kMs,
             KernelOf("all-reduce.3", 2 * step + 1));
    gpu.Line("Stream #8").Add("MemcpyP2P", t, kMs, {{"memcpy_details", "size:1000 dest:1"}});
    gpu.Line("_counters_").Add("power", t, 0, {{"watts", 2.5}});
  }
  return space.Bytes();
}

std::vector<std::string> SeedProfiles() {
  return {CpuProfile(), GpuProfile(), TpuProfile(), TensorFlowProfile(), ServerProfile()};
}

}  // namespace fleetprof::test
