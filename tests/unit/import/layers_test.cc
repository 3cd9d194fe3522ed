#include <gtest/gtest.h>
#include "import/common/kernel_names.h"
#include "import/xla/ops/user_frames.h"
#include "import/xla/scopes.h"

namespace fleetprof {
namespace {

std::string PlaceOf(std::string_view name) {
  const Layer layer = ReadScopes(name).layer;
  return std::string(NameOf(layer.pass)) + " " + layer.path;
}

TEST(Scopes, LeaveOutWhatTheFrameworkAdds) {
  EXPECT_EQ(PlaceOf("jit(f)/jit(main)/jvp(Net)/while/body/mlp/jit(_where)/select_n"),
            "forward Net/mlp");
  EXPECT_EQ(PlaceOf("jit(f)/transpose(jvp(Net))/attn/bqd,bkd->bqk/dot_general"),
            "backward Net/attn");
  EXPECT_EQ(
      PlaceOf("jit(f)/transpose(jvp(Net))/a/jvp(Net)/a/checkpoint/rematted_computation/b/tanh"),
      "recomputation Net/a/b");
  EXPECT_EQ(PlaceOf("jit(f)/apply_gradients/mul"), "optimizer apply_gradients");
  EXPECT_EQ(PlaceOf("replica_1/gradient_tape/model/dense/MatMul"), "backward model/dense");
  EXPECT_EQ(PlaceOf("jit(f)/Net/a/x/add;jit(f)/Net/a/y/mul"), "forward Net/a");
}

TEST(Layers, RepeatsShareANameThatListsThem) {
  const std::string_view paths[] = {"Net/h.0/fc1", "Net/h.2/fc1", "Net/h.1/fc1"};
  EXPECT_EQ(NameOfRepeats(paths), "Net/h.{0..2}/fc1");
  EXPECT_EQ(PatternOfLayer(paths[0]), "Net/h.*/fc1");
  EXPECT_EQ(JoinLayers("layers_0/Dense_1", "layers_3/Dense_1"), "layers_*/Dense_1");
}

TEST(UserFrames, AreTheInnermostOutsideInstalledPackages) {
  const std::string inner = "/env/lib/python3.12/site-packages/flax/linen/linear.py:287";
  EXPECT_EQ(UserFrames::OfText("/job/train.py:9:4\n/job/net.py:31:8\n" + inner + ":10", inner).own,
            "/job/net.py:31");
}

TEST(Kernels, HaveTitlesWithoutTemplates) {
  EXPECT_EQ(
      TitleOfKernel(
          "void at::native::vectorized_elementwise_kernel<4, at::native::MulFunctor<float> >(int)"),
      "vectorized_elementwise_kernel MulFunctor");
  EXPECT_EQ(TitleOfKernel("void cutlass::Kernel<cutlass_80_gemm_tn>(Params)"),
            "cutlass_80_gemm_tn");
  EXPECT_EQ(TitleOfKernel("_ZN5aiter11norm_kernelIDF16bLi256EEEvPT_"), "norm_kernel");
  EXPECT_EQ(TitleOfKernel("_ZN7ck_tile6kentryILi1ENS_12Rmsnorm2dFwdIDF16bEEEEv"),
            "kentry Rmsnorm2dFwd");
  EXPECT_EQ(TitleOfKernel("_Z"), "_Z");
}

}  // namespace
}  // namespace fleetprof
