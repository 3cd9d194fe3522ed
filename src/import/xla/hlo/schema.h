// Field numbers of xla/service/hlo.proto that several files need. Those of a small message are
// beside the one function that reads it.
#pragma once

#include <cstdint>

#include "base/status.h"

namespace fleetprof::hlo {

namespace proto_field {
inline constexpr uint32_t kModule = 1, kBufferAssignment = 3;
}

namespace module_field {
inline constexpr uint32_t kName = 1, kComputation = 3, kEntryId = 6, kSchedule = 7,
                          kStackFrames = 17, kPayload = 22;
}

namespace computation_field {
inline constexpr uint32_t kName = 1, kInstruction = 2, kId = 5, kRootId = 6;
}

namespace instruction_field {
inline constexpr uint32_t kName = 1, kOpcode = 2, kShape = 3, kMetadata = 7, kLiteral = 8,
                          kParameterNumber = 9, kFusionKind = 11, kTupleIndex = 13,
                          kDimensions = 14, kWindow = 15, kConvolution = 16, kSliceSizes = 20,
                          kChannelId = 26, kCustomCallTarget = 28, kDot = 30, kFftLength = 32,
                          kId = 35, kOperandIds = 36, kControlPredecessorIds = 37, kCalledIds = 38,
                          kBackendConfig = 43, kIsHostTransfer = 47, kReplicaGroups = 49,
                          kFeatureGroupCount = 50, kSourceTargetPairs = 52, kBatchGroupCount = 58,
                          kFrontendAttributes = 68, kUseGlobalDeviceIds = 71, kDeviceList = 87,
                          kOriginalValue = 88, kRaggedDot = 90, kIotaDeviceList = 92,
                          kMeshAxesList = 93, kBackendConfigPayload = 99;
}

// Newer versions put the computation's id above these bits, though not in every reference.
inline uint32_t LocalId(int64_t instruction_id) { return static_cast<uint32_t>(instruction_id); }

inline absl::Status Damaged() { return absl::DataLossError("its HLO is damaged"); }

}  // namespace fleetprof::hlo
