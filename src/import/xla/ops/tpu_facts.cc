#include "import/xla/ops/tpu_facts.h"

#include <protozero/pbf_reader.hpp>

#include "base/parallel.h"
#include "base/text.h"
#include "import/xla/activities.h"
#include "import/xla/device_labels.h"
#include "import/xla/names.h"

namespace fleetprof {
namespace {

// XLA writes -1 for a cost that it does not know.
std::optional<double> Amount(const ArgumentView& argument) {
  const std::optional<double> number = argument.Number();
  return number >= 0 && number < 0x1p63 ? number : std::nullopt;
}

void AddAccess(protozero::pbf_reader access, ByMemoryPath& bytes_on) {
  enum Field { kDirection = 1, kSpace, kBytes };
  uint64_t fields[kBytes + 1] = {};
  while (access.next()) {
    if (access.tag() <= kBytes && access.wire_type() == protozero::pbf_wire_type::varint) {
      const uint32_t tag = access.tag();
      fields[tag] = access.get_uint64();
    } else {
      access.skip();
    }
  }
  // The spaces are numbered from 1: HBM, CMEM, VMEM.
  constexpr MemoryPath kPaths[][2] = {
      {kHbm, kHbm}, {kCmemRead, kCmemWrite}, {kVmemRead, kVmemWrite}};
  const bool writes = fields[kDirection] == 2;
  if (fields[kSpace] - 1 < std::size(kPaths)) {
    AddKnown(bytes_on[kPaths[fields[kSpace] - 1][writes]], static_cast<double>(fields[kBytes]));
  }
}

// An empty list is a measurement too: the half of a copy that touches only the host's memory has
// one.
ByMemoryPath ParseBreakdown(std::string_view proto) {
  ByMemoryPath bytes_on;
  bytes_on.fill(0.0);
  try {
    protozero::pbf_reader list(proto.data(), proto.size());
    while (list.next(1, protozero::pbf_wire_type::length_delimited)) {
      AddAccess(list.get_message(), bytes_on);
    }
  } catch (const protozero::exception&) {
    return {};
  }
  return bytes_on;
}

// The op that starts a transfer returns at once. So does the one that ends it, unless it must wait.
OpFacts::Half HalfOf(std::string_view category, std::string_view opcode) {
  if (category.ends_with("-start") || opcode.ends_with("-start")) return OpFacts::Half::kStart;
  return category.ends_with("-done") || opcode.ends_with("-done") ? OpFacts::Half::kDone
                                                                  : OpFacts::Half::kNeither;
}

OpFacts FactsOfType(const EventType& type) {
  OpFacts facts;
  if (type.long_name.starts_with('%') || type.long_name != type.name)
    facts.expression = type.long_name;
  const std::string_view opcode = GuessOpcode(InstructionName(type));
  facts.category = type.category.empty() ? opcode : type.category;
  facts.shape = ShapeIn(facts.expression);
  facts.half = HalfOf(facts.category, opcode);
  facts.runs_others = IsControlFlow(facts.category) || facts.category == "megacore fusion";
  return facts;
}

}  // namespace

OpWork RecordedWork(const ArgumentView& flops, const ArgumentView& model_flops,
                    const ArgumentView& bytes) {
  OpWork work{
      .flops = Amount(model_flops), .normalized_flops = Amount(flops), .bytes = Amount(bytes)};
  if (!(work.flops > 0) && work.normalized_flops) work.flops = work.normalized_flops;
  if (!work.normalized_flops) work.normalized_flops = work.flops;
  work.bytes_on[kHbm] = work.bytes;
  return work;
}

absl::Status ReadTpuFacts(const Trace& trace, size_t plane_index, std::span<const uint32_t> types,
                          const std::function<void(size_t i, OpFacts facts)>& take) {
  const Plane& plane = trace.planes[plane_index];

  enum { kFlops, kModelFlops, kBytes, kBreakdown, kFrameworkOp, kSource, kStack, kDuplicateOf };
  static constexpr std::string_view kNames[] = {
      "flops", "model_flops", "bytes_accessed", "memory_access_breakdown",
      "tf_op", "source",      "source_stack",   "deduplicated_name"};
  constexpr size_t kBatch = 4096;
  return ParallelForUntilError((types.size() + kBatch - 1) / kBatch, [&](size_t batch) {
    const size_t first = batch * kBatch;
    std::vector<uint64_t> ids(std::min(kBatch, types.size() - first));
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = plane.types[types[first + i]].stored_id;
    return trace.details->VisitTypes(
        plane_index, ids, kNames, [&](size_t i, std::span<const ArgumentView> found) {
          OpFacts facts = FactsOfType(plane.types[types[first + i]]);
          facts.work = RecordedWork(found[kFlops], found[kModelFlops], found[kBytes]);
          if (found[kBreakdown].has_value()) {
            facts.work.bytes_on = ParseBreakdown(found[kBreakdown].Bytes());
          }
          // A Pallas kernel that gives no estimate of its cost is recorded as having none.
          facts.has_no_estimate =
              facts.category == "custom-call" && facts.work.flops == 0 && facts.work.bytes == 0;
          if (facts.has_no_estimate) facts.work = {};
          const FrameworkOp op = ParseFrameworkOp(found[kFrameworkOp].Text());
          facts.framework_op = ToValidUtf8(op.name);
          facts.framework_type = ToValidUtf8(op.type);
          facts.source = ToValidUtf8(found[kSource].Text());
          facts.stack = ToValidUtf8(Trim(found[kStack].Text()));
          facts.duplicate_of = ToValidUtf8(found[kDuplicateOf].Text());
          take(first + i, std::move(facts));
        });
  });
}

}  // namespace fleetprof
