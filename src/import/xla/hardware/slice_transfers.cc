#include "import/xla/hardware/slice_transfers.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "import/xla/device_labels.h"
#include "import/xla/program_library.h"
#include "model/host_model.h"
#include "model/host_slice.h"

namespace fleetprof {
namespace {

using enum SliceTransfers::Op;

constexpr std::string_view kOpcodes[] = {"send", "send-done", "recv", "recv-done"};
constexpr std::string_view kRendezvous = "_xla_host_transfer_rendezvous";
constexpr std::string_view kTransferType = "_xla_megascale_transfer_type";

bool IsHostTransfer(const EventType& type) {
  return type.category.starts_with("host send") || type.category.starts_with("host recv");
}

// A done op may leave the name to the op that it completes.
std::string_view RendezvousOf(const hlo::Module& module, const hlo::Instruction& op) {
  const std::string_view own = op.attributes.frontend_attribute(kRendezvous);
  if (!own.empty() || op.operands.empty() || !op.opcode.ends_with("-done")) return own;
  return module.instructions()[op.operands[0]].attributes.frontend_attribute(kRendezvous);
}

// Of a DcnCollectiveInfoProto: the endpoints of its first group, or 1 for one-to-one groups.
size_t GroupSize(std::string_view collective_info) {
  const hlo::Message info(collective_info);
  return info.Has(3) ? 1 : info.Child(2).Children(1).size();
}

std::optional<double> NetworkBytes(std::string_view type, double received, double group) {
  if (type == "ONE_TO_ONE") return received;
  if (group == 0) return std::nullopt;
  if (type == "ALL_GATHER" || type == "ALL_TO_ALL") return received * (group - 1) / group;
  if (type == "ALL_REDUCE") return 2 * received * (group - 1) / group;
  if (type == "REDUCE_SCATTER") return received * (group - 1);
  return std::nullopt;
}

// Pairs the ops of one core.
class CoreTransfers {
 public:
  CoreTransfers(const HostSlice& host, size_t plane)
      : host_(host), plane_index_(plane), plane_(host.trace.planes[plane]) {}

  absl::Status AddTo(const HostPrograms& programs, HostTransfers& result) {
    const Track* track = plane_.FindTrack(TrackRole::kOps);
    if (track == nullptr || std::ranges::none_of(plane_.types, IsHostTransfer)) return {};
    FP_RETURN_IF_ERROR(AssignRoles(programs, result.lacks_hlo));

    for (size_t event = 0; event < track->size(); ++event) {
      const Role& role = roles_[track->type[event]];
      if (role.rendezvous != nullptr) Visit(role, {track->start[event], track->end(event)});
    }
    for (auto& [key, rendezvous] : all_) {
      Close(rendezvous);
      if (rendezvous.totals.count > 0) result.list.push_back(std::move(rendezvous.totals));
    }
    return absl::OkStatus();
  }

 private:
  struct Rendezvous;

  // What a type of event does.
  struct Role {
    Rendezvous* rendezvous = nullptr;
    SliceTransfers::Op op = kSend;
    const hlo::Instruction* instruction = nullptr;
    size_t group_size = 0;
  };

  struct Run {
    const Role* role = nullptr;  // Null if it was not recorded.
    Interval time{};
    double stalled_before = 0;
  };

  struct Rendezvous {
    SliceTransfers totals;
    std::array<Run, kOpCount> open;
  };

  absl::Status AssignRoles(const HostPrograms& programs, bool& lacks_hlo) {
    constexpr std::string_view kWanted[] = {"dcn_collective_info"};
    roles_.resize(plane_.types.size());
    return host_.trace.VisitTypes(plane_index_, kWanted, [&](size_t index, auto found) {
      const EventType& type = plane_.types[index];
      if (!IsHostTransfer(type)) return;
      const uint64_t program_id = type.program_id.value_or(0);
      const hlo::Module* module = type.program_id ? programs.Find(program_id) : nullptr;
      const hlo::Instruction* op =
          module == nullptr ? nullptr : module->Find(InstructionName(type));
      lacks_hlo = lacks_hlo || op == nullptr;
      if (op == nullptr) return;
      const auto opcode = std::ranges::find(kOpcodes, op->opcode) - std::begin(kOpcodes);
      const std::string name = ToValidUtf8(RendezvousOf(*module, *op));
      if (opcode == kOpCount || name.empty()) return;
      const SliceTransfers totals{std::string(DeviceName(plane_)), std::string(module->name()),
                                  program_id, name};
      roles_[index] = {&all_.try_emplace({program_id, name}, Rendezvous{totals}).first->second,
                       static_cast<SliceTransfers::Op>(opcode), op, GroupSize(found[0].Bytes())};
    });
  }

  void Visit(const Role& role, Interval time) {
    std::array<Run, kOpCount>& open = role.rendezvous->open;
    const auto has = [&](SliceTransfers::Op op) { return open[op].role != nullptr; };
    // Only a send-done may follow the recv-done of its own transfer.
    if (has(role.op) || (has(kRecvDone) && role.op != kSendDone) ||
        (has(kSendDone) && role.op == kSend)) {
      Close(*role.rendezvous);
    }
    open[role.op] = {&role, time, stalled_};
    stalled_ += static_cast<double>(time.length());
  }

  void Close(Rendezvous& rendezvous) const {
    const std::array<Run, kOpCount> runs = std::exchange(rendezvous.open, {});
    const Run& send = runs[kSend];
    const Run& done = runs[kRecvDone];
    if (send.role == nullptr || done.role == nullptr ||
        !host_.WindowOf(plane_index_).Holds(send.time.begin))
      return;
    SliceTransfers& totals = rendezvous.totals;
    if (totals.count++ == 0) Describe(*send.role, *done.role, totals);
    totals.observed += static_cast<double>(done.time.end - send.time.begin);
    totals.slack += std::max(0.0, static_cast<double>(done.time.begin - send.time.begin) -
                                      (done.stalled_before - send.stalled_before));
    for (size_t op = 0; op < kOpCount; ++op) {
      totals.in_op[op] += static_cast<double>(runs[op].time.length());
    }
  }

  static void Describe(const Role& send, const Role& done, SliceTransfers& totals) {
    totals.type = ToValidUtf8(send.instruction->attributes.frontend_attribute(kTransferType));
    totals.send_op = send.instruction->name;
    totals.recv_done_op = done.instruction->name;
    totals.network_bytes =
        NetworkBytes(totals.type, static_cast<double>(done.instruction->shape->ByteSize()),
                     static_cast<double>(send.group_size));
  }

  const HostSlice& host_;
  size_t plane_index_;
  const Plane& plane_;

  std::vector<Role> roles_;  // By type.
  std::map<std::pair<uint64_t, std::string>, Rendezvous> all_;
  double stalled_ = 0;  // In the ops of any rendezvous, so far.
};

}  // namespace

absl::StatusOr<HostTransfers> FindSliceTransfers(const HostSlice& host) {
  std::set<uint64_t> wanted;
  for (const Plane& plane : host.trace.planes) {
    for (const EventType& type : plane.types) {
      if (type.program_id && IsHostTransfer(type)) wanted.insert(*type.program_id);
    }
  }
  HostTransfers result;
  if (wanted.empty()) return result;
  FP_ASSIGN_OR_RETURN(const HostPrograms programs,
                      host.programs->Load(host.trace, [&](uint64_t id, std::string_view) {
                        return wanted.contains(id);
                      }));
  for (size_t p = 0; p < host.trace.planes.size(); ++p) {
    FP_RETURN_IF_ERROR(CoreTransfers(host, p).AddTo(programs, result));
  }
  return result;
}

}  // namespace fleetprof
