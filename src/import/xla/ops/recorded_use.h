// Reads what the events of ops state besides their times: energy, stalls, costs and eagerness.
#pragma once

#include "model/importer.h"

namespace fleetprof {

// As Importer::ReadRecordedUse.
absl::StatusOr<RecordedUse> ReadRecordedUse(const HostSlice& host, std::span<const OpFacts> facts);

// As Importer::RecordsWork.
bool RecordsWork(const HostModel& model, std::span<const OpFacts> facts);

}  // namespace fleetprof
