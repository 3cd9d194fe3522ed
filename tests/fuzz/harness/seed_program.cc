#include "harness/profiles.h"
#include "import/xla/hlo/schema.h"
#include "support/hlo_builder.h"

namespace fleetprof::test {
namespace {

namespace field = hlo::instruction_field;

std::string Image() {
  const std::string layout = Int(1, 2) + Int(1, 1) + Int(1, 0) + Sub(6, Int(1, 8)) + Int(8, 1);
  return Int(2, 16) + Int(3, 2) + Int(3, 8) + Int(3, 4) + Sub(5, layout);
}

std::string Calling(int64_t computation) { return Int(field::kCalledIds, computation); }

std::string Window() {
  return Sub(field::kWindow, Sub(1, Int(1, 3) + Int(2, 1) + Int(3, 1) + Int(5, 1) + Int(6, 2)));
}

std::string Arithmetic() {
  const std::string axes =
      Int(8, 2) + Int(11, 1) + Int(3, 1) + Int(4, 2) + Int(6, 0) + Int(10, 2) + Int(12, 1);
  const std::string origin =
      Sub(field::kMetadata, Sub(1, "dot") + Sub(2, "jit(f)/dot") + Int(15, 2));
  const std::string sharding = Sub(40, Int(1, 3) + Int(3, 2) + Int(9, 2) + Int(10, 0));
  const std::string gemm = Sub(field::kCustomCallTarget, "__cublas$gemm") +
                           Sub(field::kBackendConfig, R"({"lhs_contracting_dimensions":["1"]})");
  return Op(1, "x", "parameter", {}, sharding, Image()) +
         Op(2, "dot.1", "dot", {1, 1}, Sub(field::kDot, Int(1, 1) + Int(2, 1)) + origin) +
         Op(3, "fusion.2", "fusion", {2}, Calling(1) + Sub(field::kFusionKind, "kLoop"),
            Tuple(Floats(2), Floats(8))) +
         Op(4, "part", "get-tuple-element", {3}, Int(field::kTupleIndex, 1)) +
         Op(5, "conv", "convolution", {1, 1}, Window() + Sub(field::kConvolution, axes), Image()) +
         Op(6, "gemm", "custom-call", {1, 1}, gemm) +
         Op(7, "pool", "reduce-window", {1}, Window() + Calling(1)) +
         Op(8, "sort", "sort", {4}, Int(field::kDimensions, 0)) +
         Op(9, "k", "constant", {}, Sub(field::kLiteral, Sub(8, "abcdefgh")),
            Floats(2) + Int(3, 1)) +
         Op(10, "loop", "while", {4}, Calling(1) + Calling(1));
}

std::string Communication() {
  const std::string iota = Int(1, 1) + Int(2, 2) + Int(3, 2) + Int(4, 0);
  const std::string mesh =
      Sub(1, Sub(1, Sub(1, "a") + Int(2, 4))) + Sub(2, Int(1, 0) + Sub(2, Int(1, 1) + Int(2, 2)));
  const std::string transfer =
      Sub(field::kFrontendAttributes,
          Sub(1, Sub(1, "_xla_host_transfer_rendezvous") + Sub(2, "meet")) +
              Sub(1, Sub(1, "_xla_megascale_transfer_type") + Sub(2, "ONE_TO_ONE")));
  return Op(11, "all-reduce.3", "all-reduce", {4}, Sub(field::kIotaDeviceList, iota) + Calling(1)) +
         Op(12, "all-gather-start", "all-gather-start", {11}, Sub(field::kMeshAxesList, mesh),
            Tuple(Floats(8), Floats(16))) +
         Op(13, "all-gather-done", "all-gather-done", {12}) +
         Op(14, "go", "async-start", {13}, Calling(1) + Sub(field::kReplicaGroups, Int(1, 0))) +
         Op(15, "send", "send", {13}, transfer + Int(field::kChannelId, 1)) +
         Op(16, "recv-done", "recv-done", {}, transfer + Int(field::kControlPredecessorIds, 15));
}

}  // namespace

std::string SeedProgram() {
  const std::string fused = Op(1, "p", "parameter") +
                            Op(2, "cut", "slice", {1}, Sub(17, Int(2, 4))) +
                            Op(3, "sum", "add", {2, 2});
  const std::string frames = Sub(1, "f.py") + Sub(2, "step") +
                             Sub(3, Int(1, 1) + Int(2, 1) + Int(3, 7)) + Sub(4, Int(1, 1)) +
                             Sub(4, Int(1, 1) + Int(2, 1));
  const std::string schedule = Sub(1, Int(1, 1) + Sub(2, Int(1, 1) + Int(1, 2) + Int(1, 3)));
  const std::string buffers = LogicalBuffer(1, 128, 1) + LogicalBuffer(2, 100, 3, Int(3, 1)) +
                              LogicalBuffer(3, 100, 8) + Allocation(128, {1}, Int(5, 1)) +
                              Allocation(100, {2, 3}) +
                              Sub(4, Allocate(2) + Share(3, 2) + Free(2) + Free(3));
  return Program(Computation(1, fused) + Computation(2, Arithmetic() + Communication()) +
                     Sub(hlo::module_field::kStackFrames, frames) +
                     Sub(hlo::module_field::kSchedule, schedule),
                 buffers);
}

}  // namespace fleetprof::test
