
#include <gtest/gtest.h>

#include "import/common/words.h"
#include "import/xla/activities.h"

namespace fleetprof {
namespace {

TEST(Activity, KnowsCollectivesByTheirInstructionNames) {
  for (const char* name : {"all-reduce.4", "%all-gather-start.2 = f32[8] all-gather-start()",
                           "psum.7", "psum_invariant.1", "ppermute.3", "reduce_scatter.5"}) {
    EXPECT_EQ(ActivityOfOpcode(GuessOpcode(name)), Activity::kCollective) << name;
  }
  for (const char* name : {"dot.9", "reduce.1", "all_gather_add_fusion", "gather.2"}) {
    EXPECT_EQ(ActivityOfOpcode(GuessOpcode(name)), Activity::kCompute) << name;
  }
}

TEST(Activity, GpuCopiesAreNotCompute) {
  EXPECT_EQ(ActivityOfGpuEvent("MemcpyH2D"), Activity::kInput);
  EXPECT_EQ(ActivityOfGpuEvent("MemcpyD2D"), Activity::kTransfer);
  EXPECT_EQ(ActivityOfGpuEvent("MemcpyD2H"), Activity::kCopy);
  EXPECT_EQ(ActivityOfGpuEvent("ncclDevKernel_AllReduce_Sum_f32"), Activity::kCollective);
  EXPECT_EQ(ActivityOfGpuEvent("loop_add_fusion"), Activity::kCompute);
}

TEST(Activity, ParsesTensorFlowOpNames) {
  EXPECT_EQ(TensorFlowOpType("dense/MatMul:MatMul"), "MatMul");
  for (const char* name : {"ExecutorState::Process", "end: dot.2", "jit_f:XLA GPU module", "a:"}) {
    EXPECT_EQ(TensorFlowOpType(name), std::nullopt) << name;
  }
}

TEST(Activity, TellsTheBackwardPassByItsScope) {
  for (const char* op : {"jit(f)/transpose(jvp(g))/mul", "gradient_tape/a/MatMul:MatMul"}) {
    EXPECT_TRUE(IsInBackwardPass(op)) << op;
  }
  for (const char* op : {"jit(f)/transpose", "clip_gradients/Mul", "dense/gradients"}) {
    EXPECT_FALSE(IsInBackwardPass(op)) << op;
  }
}

TEST(Activity, TellsUsersInputSpansFromTheRuntimesOwn) {
  for (const char* name : {"load_batch", "DataLoader", "next batch", "input", "data_loading"}) {
    EXPECT_TRUE(SoundsLikeInput(name)) << name;
  }
  for (const char* name : {"Handle inputs", "LoadProgram", "batch_norm", "load_checkpoint",
                           "PjitFunction(get_batch_stats)", "ValidateInputTypeAndPlacement"}) {
    EXPECT_FALSE(SoundsLikeInput(name)) << name;
  }
}

}  // namespace
}  // namespace fleetprof
