#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/expansion.h"
#include "base/pages.h"
#include "base/text.h"
#include "import/xla/hlo/module_storage.h"
#include "import/xla/hlo/schema.h"

namespace fleetprof::hlo {
namespace {

constexpr size_t kLargestLiteral = 512;

absl::Status Inconsistent(std::string_view subject, std::string_view fault) {
  return absl::DataLossError(fmt::format("its HLO is damaged: '{}' {}", subject, fault));
}

absl::Status PastLimit(std::string_view subject, std::string_view fault) {
  return absl::DataLossError(fmt::format("its HLO passes a limit: '{}' {}", subject, fault));
}

// Ids of the stack frame index count from 1.
Message Numbered(const std::vector<Message>& list, int64_t id) {
  return id >= 1 && id <= std::ssize(list) ? list[id - 1] : Message();
}

size_t CountInstructions(const std::vector<Message>& computations) {
  size_t count = 0;
  for (const Message computation : computations) {
    count += computation.Children(computation_field::kInstruction).size();
  }
  return count;
}

// An HloInstructionProto taken apart. One serves all, to keep its memory.
struct InstructionFields {
  std::string_view name, opcode, shape, metadata, backend_config;
  std::optional<Message> payload;
  int64_t id = 0;
  Ints operands, control_predecessors, called;
  std::string others;

  bool Read(Message proto) {
    name = opcode = shape = metadata = backend_config = {};
    payload.reset();
    id = 0;
    for (Ints* ids : {&operands, &control_predecessors, &called}) ids->clear();
    others.clear();
    bool sound = true;
    return proto.ForEach([&](const Field& field) { sound = Take(field) && sound; }) && sound;
  }

  bool Take(const Field& field) {
    using namespace instruction_field;
    switch (field.number) {
      case kName:
        name = field.bytes;
        break;
      case kOpcode:
        opcode = field.bytes;
        break;
      case kShape:
        shape = field.bytes;
        break;
      case kMetadata:
        metadata = field.bytes;
        break;
      case kBackendConfig:
        backend_config = field.bytes;
        break;
      case kBackendConfigPayload:
        payload.emplace(field.bytes);
        break;
      case kId:
        id = field.varint.value_or(0);
        break;
      case kOperandIds:
        return field.AppendTo(operands);
      case kControlPredecessorIds:
        return field.AppendTo(control_predecessors);
      case kCalledIds:
        return field.AppendTo(called);
      case kOriginalValue:
        break;
      default:
        if (field.number != kLiteral || field.bytes.size() <= kLargestLiteral) {
          others += field.encoded;
        }
    }
    return true;
  }
};

}  // namespace

// XLA writes operands before their users and callees before their callers, and accepts no other
// order. So a reference is looked up among what has been read, which rules out cycles.
class Module::Parser {
 public:
  explicit Parser(Module& module) : module_(module), storage_(*module.storage_) {}

  absl::Status Parse(Message proto) {
    using namespace module_field;
    const Message module = proto.Child(proto_field::kModule);
    const auto skip = [](const Field&) {};
    if (!proto.ForEach(skip) || !module.ForEach(skip)) return Damaged();
    referred_limit_ = ExpansionLimit(proto.bytes().size());
    module_.name_ = Text(module.Text(module_field::kName));
    module_.buffer_assignment_ = Message(Copy(proto.Text(proto_field::kBufferAssignment)));
    for (const Message payload : module.Children(kPayload)) {
      payloads_.push_back(Text(payload.bytes()));
    }
    for (const Message entry : module.Child(kSchedule).Children(1)) {
      schedules_[entry.Int(1)] = entry.Child(2);
    }
    ReadFrames(module.Child(kStackFrames));
    const std::vector<Message> computations = module.Children(kComputation);
    const size_t count = CountInstructions(computations);
    module_.instructions_ = WithRoomFor<Instruction>(count);
    // Growing would hash every name again.
    storage_.instruction_by_name.reserve(count);
    texts_.reserve(count / 2);
    for (const Message computation : computations) FP_RETURN_IF_ERROR(ReadComputation(computation));
    if (module_.computations_.empty()) return absl::DataLossError("its HLO has no computation");
    const auto entry = computation_by_id_.find(module.Int(kEntryId));
    module_.entry_ = entry == computation_by_id_.end() ? depths_.size() - 1 : entry->second;
    FindUsers();
    return absl::OkStatus();
  }

 private:
  std::string_view Copy(std::string_view bytes) {
    return {storage_.Copy<char>(bytes).data(), bytes.size()};
  }

  std::string_view CopyText(std::string_view bytes) {
    const bool is_ascii = std::ranges::all_of(bytes, [](char c) { return (c & 0x80) == 0; });
    return is_ascii ? Copy(bytes) : Copy(ToValidUtf8(bytes));
  }

  // For text of the proto that repeats.
  std::string_view Text(std::string_view bytes) {
    if (bytes.empty()) return {};
    const auto [at, is_new] = texts_.try_emplace(bytes);
    if (is_new) at->second = CopyText(bytes);
    return at->second;
  }

  void ReadFrames(Message index) {
    const std::vector<Message> files = index.Children(1);
    const std::vector<Message> functions = index.Children(2);
    std::vector<SourceLocation> locations = {{}};
    for (const Message place : index.Children(3)) {
      locations.push_back({Text(Numbered(files, place.Int(1)).bytes()),
                           Text(Numbered(functions, place.Int(2)).bytes()), place.Int(3),
                           place.Int(4)});
    }
    for (const Message frame : index.Children(4)) {
      const auto location = static_cast<size_t>(frame.Int(1));
      storage_.frames.push_back(
          {locations[location < locations.size() ? location : 0], KnownFrame(frame.Int(2))});
    }
  }

  uint32_t KnownFrame(int64_t id) const {
    return id > 0 && id < std::ssize(storage_.frames) ? id : 0;
  }

  absl::Status ReadComputation(Message proto) {
    using namespace computation_field;
    Computation computation{.name = CopyText(proto.Text(computation_field::kName)),
                            .begin = static_cast<uint32_t>(module_.instructions_.size())};
    instruction_by_id_.clear();
    depths_.push_back(1);
    absl::Status status;
    int64_t id = 0;
    int64_t root_id = 0;
    const bool whole = proto.ForEach([&](const Field& field) {
      if (field.number == computation_field::kId) id = field.varint.value_or(0);
      if (field.number == kRootId) root_id = field.varint.value_or(0);
      if (field.number == kInstruction && status.ok())
        status = ReadInstruction(Message(field.bytes));
    });
    FP_RETURN_IF_ERROR(whole ? status : Damaged());
    computation.end = module_.instructions_.size();
    if (computation.end == computation.begin) return Inconsistent(computation.name, "is empty");
    if (depths_.back() > kMaxCallDepth) {
      return PastLimit(computation.name, fmt::format("nests calls over {} deep", kMaxCallDepth));
    }
    const auto root = instruction_by_id_.find(LocalId(root_id));
    computation.root = root == instruction_by_id_.end() ? computation.end - 1 : root->second;
    computation.schedule = ScheduleOf(computation, id);
    computation_by_id_[id] = module_.computations_.size();
    module_.computations_.push_back(computation);
    return absl::OkStatus();
  }

  Indexes ScheduleOf(const Computation& computation, int64_t id) {
    std::vector<uint32_t> stored(computation.end - computation.begin);
    std::iota(stored.begin(), stored.end(), computation.begin);
    const auto schedule = schedules_.extract(id);
    if (Indexes order; schedule && Resolve(schedule.mapped().List(1), instruction_by_id_, order)) {
      std::ranges::sort(resolved_);
      if (resolved_ == stored) return order;
    }
    return storage_.Copy<uint32_t>(stored);
  }

  template <typename Id>
  bool Resolve(const Ints& ids, const absl::flat_hash_map<Id, uint32_t>& known, Indexes& indexes) {
    resolved_.clear();
    for (const int64_t id : ids) {
      const auto found = known.find(static_cast<Id>(id));
      if (found == known.end()) return false;
      resolved_.push_back(found->second);
    }
    indexes = storage_.Copy<uint32_t>(resolved_);
    return true;
  }

  absl::Status ReadInstruction(Message proto) {
    if (!fields_.Read(proto)) return Damaged();
    Instruction op{.name = CopyText(fields_.name),
                   .opcode = Text(fields_.opcode),
                   .shape = ShapeOf(fields_.shape),
                   .id = fields_.id,
                   .computation = static_cast<uint32_t>(module_.computations_.size()),
                   .backend_config = BackendConfig(),
                   .attributes = Attributes(Message(Copy(fields_.others)))};
    if (op.shape == nullptr) {
      return Inconsistent(
          op.name, fmt::format("has no valid shape, of at most {} nested tuples and {} dimensions",
                               Shape::kMaxNesting, Shape::kMaxRank));
    }
    if (!Resolve(fields_.operands, instruction_by_id_, op.operands) ||
        !Resolve(fields_.control_predecessors, instruction_by_id_, op.control_predecessors) ||
        !Resolve(fields_.called, computation_by_id_, op.called)) {
      return Inconsistent(op.name, "refers to something that does not come before it");
    }
    for (const uint32_t callee : op.called) {
      depths_.back() = std::max(depths_.back(), depths_[callee] + 1);
    }
    ReadMetadata(Message(fields_.metadata), op);
    referred_bytes_ += ReferredBytes(op);
    if (referred_bytes_ > referred_limit_) {
      return PastLimit(op.name,
                       fmt::format("refers to long names so often that they add up to over {}",
                                   FormatBytes(referred_limit_)));
    }
    instruction_by_id_[LocalId(op.id)] = module_.instructions_.size();
    storage_.instruction_by_name.try_emplace(op.name, module_.instructions_.size());
    module_.instructions_.push_back(op);
    return absl::OkStatus();
  }

  // The names that its text repeats, each for a byte or two of the proto.
  uint64_t ReferredBytes(const Instruction& op) const {
    uint64_t bytes = op.source->file.size();
    for (const Indexes others : {op.operands, op.control_predecessors}) {
      for (const uint32_t other : others) bytes += module_.instructions_[other].name.size();
    }
    for (const uint32_t callee : op.called) bytes += module_.computations_[callee].name.size();
    return bytes;
  }

  const Shape* ShapeOf(std::string_view proto) {
    const auto [at, is_new] = shapes_.try_emplace(proto);
    if (!is_new) return at->second;
    std::optional<Shape> shape = ReadShape(Message(proto));
    if (shape) at->second = &storage_.shapes.emplace_back(*std::move(shape));
    return at->second;
  }

  // A payload holds the text, or its index in the module's list.
  std::string_view BackendConfig() {
    if (!fields_.payload) return Text(fields_.backend_config);
    if (!fields_.payload->Has(2)) return Text(fields_.payload->Text(1));
    const auto index = static_cast<size_t>(fields_.payload->Int(2));
    return index < payloads_.size() ? payloads_[index] : std::string_view();
  }

  void ReadMetadata(Message metadata, Instruction& op) {
    SourceLocation own;
    metadata.ForEach([&](const Field& field) {
      if (field.number == 1) op.op_type = Text(field.bytes);
      if (field.number == 2) op.op_name = Text(field.bytes);
      if (field.number == 3) own.file = Text(field.bytes);
      if (field.number == 4) own.line = field.varint.value_or(0);
      if (field.number == 12) op.deduplicated_name = Text(field.bytes);
      if (field.number == 15) op.stack_frame = KnownFrame(field.varint.value_or(0));
    });
    op.source = own.file.empty() ? &storage_.frames[op.stack_frame].location
                                 : &storage_.locations.emplace_back(own);
  }

  void FindUsers() {
    std::vector<std::pair<uint32_t, uint32_t>> edges;
    for (uint32_t i = 0; i < module_.instructions_.size(); ++i) {
      for (const uint32_t target : module_.instructions_[i].operands) edges.emplace_back(target, i);
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    for (auto edge = edges.begin(); edge != edges.end();) {
      const uint32_t target = edge->first;
      resolved_.clear();
      for (; edge != edges.end() && edge->first == target; ++edge)
        resolved_.push_back(edge->second);
      module_.instructions_[target].users = storage_.Copy<uint32_t>(resolved_);
    }
  }

  Module& module_;
  Storage& storage_;
  // The keys of these two point into the proto.
  absl::flat_hash_map<std::string_view, std::string_view> texts_;
  absl::flat_hash_map<std::string_view, const Shape*> shapes_;
  std::vector<std::string_view> payloads_;
  absl::flat_hash_map<int64_t, Message> schedules_;
  absl::flat_hash_map<int64_t, uint32_t> computation_by_id_;
  absl::flat_hash_map<uint32_t, uint32_t> instruction_by_id_;  // By LocalId, in this computation.
  std::vector<int> depths_;                                    // Of each computation's calls.
  InstructionFields fields_;
  std::vector<uint32_t> resolved_;
  uint64_t referred_bytes_ = 0;
  uint64_t referred_limit_ = 0;
};

absl::StatusOr<std::shared_ptr<const Module>> Module::Parse(std::string_view hlo_proto) {
  std::shared_ptr<Module> module(new Module());
  FP_RETURN_IF_ERROR(Parser(*module).Parse(Message(hlo_proto)));
  return std::shared_ptr<const Module>(std::move(module));
}

}  // namespace fleetprof::hlo
