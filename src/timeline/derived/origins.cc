#include "timeline/derived/origins.h"

#include "base/parallel.h"
#include "base/spill.h"
#include "base/text.h"
#include "model/importer.h"

namespace fleetprof {

absl::StatusOr<OpOrigins> ReadOrigins(const HostModel& model, ProgramLibrary& library) {
  FP_ASSIGN_OR_RETURN(OpDescriptions described, model.importer->DescribeOps(model, library));
  OpOrigins origins;
  origins.reserve(described.facts.size());
  for (OpFacts& facts : described.facts) {
    const bool is_compiled = !facts.is_bare_kernel && facts.key.place != Op::Place::kHost;
    origins.push_back({std::move(facts.key.program), facts.key.program_id,
                       is_compiled ? std::move(facts.key.name) : "", std::move(facts.framework_op),
                       std::move(facts.source), facts.turn, std::move(facts.inputs)});
  }
  return origins;
}

}  // namespace fleetprof
