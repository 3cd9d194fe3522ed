#include "formats/xspace_types.h"

#include "base/text.h"

namespace fleetprof::xspace {
namespace {

Role RoleOfName(std::string_view name) {
  if (name == "hlo_op") return Role::kHloOp;
  if (name == "hlo_module") return Role::kHloModule;
  if (name == "hlo_category") return Role::kHloCategory;
  if (name == "program_id") return Role::kProgramId;
  if (name == "device_ordinal") return Role::kDeviceOrdinal;
  if (name == "step_num") return Role::kStepNumber;
  if (name == "step_name") return Role::kStepName;
  if (name == "correlation_id") return Role::kCorrelationId;
  if (name == "device_duration_ps") return Role::kDeviceDuration;
  if (name == "_ipl_stage_name") return Role::kInputStage;
  if (name == "_r") return Role::kRequest;
  return Role::kNone;
}

}  // namespace

TypeTable::TypeTable(const PlaneLayout& layout, Plane& plane) : layout_(layout), plane_(plane) {
  for (const auto& [id, name] : layout.stat_names) {
    const Role role = RoleOfName(name);
    if (role == Role::kNone) continue;
    (id < low_roles_.size() ? low_roles_[id] : high_roles_[id]) = role;
    has_correlation_ids_ |= role == Role::kCorrelationId;
  }
}

absl::Status TypeTable::ReadMetadata(const FileReader& file) {
  // Entries lie side by side, so they are read in batches.
  constexpr uint64_t kBatchSize = 256 << 10;
  const std::vector<Extent>& entries = layout_.event_metadata;
  for (size_t next = 0; next < entries.size();) {
    Extent batch = entries[next];
    size_t last = next + 1;
    while (last < entries.size() && entries[last].end - batch.begin <= kBatchSize) {
      batch.end = entries[last++].end;
    }
    FP_ASSIGN_OR_RETURN(const std::string_view bytes, ReadIntoScratch(file, batch));
    for (; next < last; ++next) {
      const Extent entry = entries[next];
      try {
        const Metadata metadata =
            ParseMetadataEntry(bytes.substr(entry.begin - batch.begin, entry.size()));
        extents_[metadata.id] = entry;
        plain_types_[metadata.id] = plane_.types.size();
        plane_.types.push_back(TypeFromMetadata(metadata));
      } catch (const protozero::exception&) {
        return DamagedAt(entry.begin);
      }
    }
  }
  return absl::OkStatus();
}

uint32_t TypeTable::TypeOf(const TypeKey& key) {
  const auto plain = plain_types_.find(key.metadata_id);
  if (key.roles == 0 && plain != plain_types_.end()) return plain->second;

  const std::lock_guard lock(mutex_);
  const auto [refined, is_new] = refined_types_.try_emplace(key, plane_.types.size());
  if (!is_new) return refined->second;

  EventType type = plain == plain_types_.end() ? EventType() : plane_.types[plain->second];
  type.stored_id = key.metadata_id;
  if (key.Has(Role::kHloOp)) type.hlo_op = TextOf(key, Role::kHloOp, key.hlo_op);
  if (key.Has(Role::kHloModule)) type.hlo_module = TextOf(key, Role::kHloModule, key.hlo_module);
  if (key.Has(Role::kProgramId)) type.program_id = key.program_id;
  type.device_ordinal = key.device_ordinal;
  type.marks_step = key.Has(Role::kStepNumber) || key.Has(Role::kStepName);
  type.marks_request = key.Has(Role::kRequest);
  type.has_correlation_id = key.Has(Role::kCorrelationId);
  type.is_input_stage |= key.Has(Role::kInputStage);
  plane_.types.push_back(type);
  return refined->second;
}

uint64_t TypeTable::InternText(std::string_view text) {
  const std::lock_guard lock(mutex_);
  return Keep(text);
}

Role TypeTable::RoleOfHighId(uint64_t stat_id) const {
  const auto found = high_roles_.find(stat_id);
  return found == high_roles_.end() ? Role::kNone : found->second;
}

EventType TypeTable::TypeFromMetadata(const Metadata& metadata) {
  std::deque<std::string>& text = *plane_.text;
  EventType type{.stored_id = metadata.id};
  type.long_name = text.emplace_back(ToValidUtf8(metadata.name));
  type.name = metadata.display_name.empty() ? type.long_name : text[Keep(metadata.display_name)];
  for (const Stat& stat : metadata.stats) {
    switch (RoleOf(stat.id)) {
      case Role::kHloOp:
        type.hlo_op = text[Keep(stat.View(stat_names()).Text())];
        break;
      case Role::kHloModule:
        type.hlo_module = text[Keep(stat.View(stat_names()).Text())];
        break;
      case Role::kHloCategory:
        type.hlo_category = text[Keep(stat.View(stat_names()).Text())];
        break;
      case Role::kProgramId:
        type.program_id = stat.View(stat_names()).Integer();
        break;
      case Role::kInputStage:
        type.is_input_stage = true;
        break;
      default:
        break;
    }
  }
  return type;
}

std::string_view TypeTable::TextOf(const TypeKey& key, Role role, uint64_t value) {
  const bool is_inline = (key.inline_text & TypeKey::Bit(role)) != 0;
  return (*plane_.text)[is_inline ? value : Keep(NameOf(stat_names(), value))];
}

// The index of `text` among the plane's strings, which gain it if it is new.
size_t TypeTable::Keep(std::string_view text) {
  if (const auto kept = kept_text_.find(text); kept != kept_text_.end()) return kept->second;
  std::string valid = ToValidUtf8(text);
  if (valid != text) return Keep(valid);
  const std::string_view stored = plane_.text->emplace_back(std::move(valid));
  return kept_text_[stored] = plane_.text->size() - 1;
}

}  // namespace fleetprof::xspace
