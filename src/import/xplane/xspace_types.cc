#include "import/xplane/xspace_types.h"

#include <algorithm>
#include <bit>

#include "base/ascii.h"
#include "base/text.h"
#include "import/xplane/xspace_limits.h"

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
  if (name == "device_offset_ps") return Role::kDeviceOffset;
  if (name == "_ipl_stage_name") return Role::kInputStage;
  if (name == "_r") return Role::kRequest;
  if (name == "is_func") return Role::kIsFunction;
  if (name == "tf_op" || name == "eager_op") return Role::kScope;
  if (name == "level 0") return Role::kOuterScope;
  if (name == "run_id") return Role::kRunId;
  if (name == "scope_range_id") return Role::kRangeId;
  if (name == "cuda_graph_id") return Role::kGraphId;
  return Role::kNone;
}

// A plane has about as many kinds of events as it has names.
int ShortcutBits(const PlaneLayout& layout) {
  size_t events = 0;
  for (const LineLayout& line : layout.lines) {
    for (const Chunk& chunk : line.chunks) events += chunk.events;
  }
  const size_t names =
      layout.lines.empty() ? 0 : layout.event_metadata.size() + layout.stat_names.size();
  // Texts that events hold themselves are not among the names.
  return std::clamp<int>(std::bit_width(names) + 3, std::min<int>(std::bit_width(events / 8), 15),
                         16);
}

}  // namespace

TypeTable::TypeTable(const PlaneLayout& layout, Plane& plane)
    : layout_(layout),
      roles_(layout.stat_names.size()),
      entries_(layout.event_metadata.size()),
      shortcut_bits_(ShortcutBits(layout)),
      shortcuts_((size_t{1} << shortcut_bits_) + kProbes),
      text_shortcuts_(shortcuts_.size()),
      plane_(plane) {
  for (const auto& [id, name] : layout.stat_names) {
    const Role role = RoleOfName(name);
    if (role == Role::kNone) continue;
    roles_[id] = static_cast<uint8_t>(role);
    known_roles_.set(static_cast<size_t>(role));
  }
}

absl::Status TypeTable::ReadMetadata(const FileReader& file) {
  // Entries lie side by side, so they are read in batches.
  constexpr uint64_t kBatchSize = 256 << 10;
  const std::vector<Extent>& entries = layout_.event_metadata;
  plane_.types = WithRoomFor<EventType>(entries.size());
  Metadata metadata;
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
        ParseMetadataEntry(bytes.substr(entry.begin - batch.begin, entry.size()), roles_, metadata);
        FP_RETURN_IF_ERROR(CheckNameLength(
            NameKind::kEvent, std::max(metadata.name.size(), metadata.display_name.size())));
        plane_.types.push_back(TypeFromMetadata(metadata));
        entries_[metadata.id] = plane_.types.size();
      } catch (const protozero::exception&) {
        return DamagedAt(entry.begin);
      }
    }
  }
  return absl::OkStatus();
}

uint32_t TypeTable::Refine(const TypeKey& key) {
  const std::lock_guard lock(mutex_);
  const auto [refined, is_new] = refined_types_.try_emplace(key, plane_.types.size());
  if (!is_new) return refined->second;

  const uint32_t plain = entries_.Get(key.metadata_id);
  EventType type = plain == 0 ? EventType() : plane_.types[plain - 1];
  type.stored_id = key.metadata_id;
  if (key.Has(Role::kHloOp)) type.op = TextOf(key, Role::kHloOp, key.op);
  if (key.Has(Role::kHloModule)) type.program = TextOf(key, Role::kHloModule, key.program);
  if (key.Has(Role::kScope)) type.scope = TextOf(key, Role::kScope, key.op);
  if (key.Has(Role::kProgramId)) type.program_id = key.program_id;
  type.device_ordinal = key.device_ordinal;
  type.marks_step = key.Has(Role::kStepNumber) || key.Has(Role::kStepName);
  type.marks_request = key.Has(Role::kRequest);
  type.has_correlation_id = key.Has(Role::kCorrelationId);
  type.is_eager_call = key.Has(Role::kIsFunction);
  type.is_input_stage |= key.Has(Role::kInputStage);
  plane_.types.push_back(type);

  const auto slots = std::span(shortcuts_).subspan(HomeOf(key), kProbes);
  if (const auto free =
          std::ranges::find_if(slots, [](const auto& slot) { return slot == nullptr; });
      free != slots.end()) {
    *free = &shortcut_targets_.emplace_back(Refined{key, refined->second});
  }
  return refined->second;
}

uint64_t TypeTable::InternText(std::string_view text) {
  const size_t home =
      absl::Hash<absl::string_view>()({text.data(), text.size()}) >> (64 - shortcut_bits_);
  const auto slots = std::span(text_shortcuts_).subspan(home, kProbes);
  for (const auto& slot : slots) {
    const KnownText* known = slot.load(std::memory_order_acquire);
    if (known != nullptr && known->text == text) return known->number;
  }
  const std::lock_guard lock(mutex_);

  const size_t number = Keep(text);
  const auto free = std::ranges::find_if(slots, [](const auto& slot) { return slot == nullptr; });
  if (kept_[number] == text && free != slots.end())
    *free = &text_targets_.emplace_back(KnownText{kept_[number], number});
  return number;
}

EventType TypeTable::TypeFromMetadata(const Metadata& metadata) {
  EventType type{.stored_id = metadata.id};
  type.long_name = Copy(metadata.name);
  type.name = metadata.display_name.empty() ? type.long_name : Copy(metadata.display_name);
  for (const Stat& stat : metadata.stats) {
    switch (RoleOf(stat.id)) {
      case Role::kHloOp:
        // Nearly every type has an op of its own, which is not worth looking up.
        type.op = stat.value_field == kStatText ? Copy(stat.bytes) : TextOf(stat);
        break;
      case Role::kHloModule:
        type.program = TextOf(stat);
        break;
      case Role::kHloCategory:
        type.category = TextOf(stat);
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
  return is_inline ? kept_[value] : ReferredText(value);
}

std::string_view TypeTable::TextOf(const Stat& stat) {
  if (stat.value_field == kStatReference) return ReferredText(stat.bits);
  return kept_[Keep(stat.View(stat_names()).Text())];
}

// A reference costs the same however long its text is.
std::string_view TypeTable::ReferredText(uint64_t id) {
  const auto [known, is_new] = referred_texts_.try_emplace(id);
  if (is_new) known->second = Copy(NameOf(stat_names(), id));
  return known->second;
}

std::string_view TypeTable::Copy(std::string_view text) {
  return IsPlainAscii(text) ? plane_.Keep(text) : plane_.Keep(ToValidUtf8(text));
}

// The index of `text` in `kept_`, which gains it if it is new.
size_t TypeTable::Keep(std::string_view text) {
  if (const auto kept = index_of_kept_.find(text); kept != index_of_kept_.end())
    return kept->second;
  if (!IsPlainAscii(text)) {
    if (const std::string valid = ToValidUtf8(text); valid != text) return Keep(valid);
  }
  kept_.push_back(Copy(text));
  return index_of_kept_[kept_.back()] = kept_.size() - 1;
}

}  // namespace fleetprof::xspace
