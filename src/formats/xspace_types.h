// Turns an event's metadata id and identifying stats into an index of its plane's types.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <mutex>
#include <tuple>

#include "formats/xspace_layout.h"
#include "trace/trace.h"

namespace fleetprof::xspace {

// What a stat means to the decoder. All others stay in the file.
enum class Role : uint8_t {
  kNone,
  kHloOp,
  kHloModule,
  kHloCategory,
  kProgramId,
  kDeviceOrdinal,
  kStepNumber,
  kStepName,
  kCorrelationId,
  kInputStage,
  kDeviceDuration,
  kRequest,
};

// What tells one type of event from another. It holds no text, so it is cheap to compare.
struct TypeKey {
  uint64_t metadata_id = 0;
  uint64_t program_id = 0;
  uint64_t hlo_op = 0;  // A reference into the stat names, unless `inline_text` has the role.
  uint64_t hlo_module = 0;
  int32_t device_ordinal = 0;
  uint16_t roles = 0;  // One bit for each role that the event has a stat for.
  uint16_t inline_text = 0;

  static uint16_t Bit(Role role) { return 1U << static_cast<unsigned>(role); }
  bool Has(Role role) const { return (roles & Bit(role)) != 0; }
  void Set(Role role, uint64_t value, bool is_inline_text) {
    if (role == Role::kRequest && value != UINT64_MAX) return;  // Only a root of level -1 is one.
    if (role == Role::kHloOp) hlo_op = value;
    if (role == Role::kHloModule) hlo_module = value;
    if (role == Role::kProgramId) program_id = value;
    if (role == Role::kDeviceOrdinal) device_ordinal = static_cast<int32_t>(value);
    roles |= Bit(role);
    inline_text = (inline_text & ~Bit(role)) | (is_inline_text ? Bit(role) : 0);
  }
  bool operator==(const TypeKey&) const = default;

  template <typename H>
  friend H AbslHashValue(H hash, const TypeKey& key) {
    return H::combine(std::move(hash), key.metadata_id, key.program_id, key.hlo_op, key.hlo_module,
                      key.device_ordinal, key.roles);
  }
};

// Fills a plane's types. After ReadMetadata it may be used from many threads at once.
class TypeTable {
 public:
  // Both must outlive the table.
  TypeTable(const PlaneLayout& layout, Plane& plane);

  // Adds a type for each entry of the plane's event metadata.
  absl::Status ReadMetadata(const FileReader& file);

  Role RoleOf(uint64_t stat_id) const {
    return stat_id < low_roles_.size() ? low_roles_[stat_id] : RoleOfHighId(stat_id);
  }

  bool HasCorrelationIds() const { return has_correlation_ids_; }
  const StatNames& stat_names() const { return layout_.stat_names; }

  uint32_t TypeOf(const TypeKey& key);

  // A number for text that a stat holds itself, for use in a TypeKey.
  uint64_t InternText(std::string_view text);

  // Where each metadata id's entry lies. Call it once, when decoding is done.
  absl::flat_hash_map<uint64_t, Extent> TakeMetadataExtents() { return std::move(extents_); }

 private:
  Role RoleOfHighId(uint64_t stat_id) const;
  EventType TypeFromMetadata(const Metadata& metadata);
  std::string_view TextOf(const TypeKey& key, Role role, uint64_t value);
  size_t Keep(std::string_view text);

  const PlaneLayout& layout_;
  std::array<Role, 128> low_roles_{};
  absl::flat_hash_map<uint64_t, Role> high_roles_;
  bool has_correlation_ids_ = false;
  absl::flat_hash_map<uint64_t, Extent> extents_;
  absl::flat_hash_map<uint64_t, uint32_t> plain_types_;  // By metadata id.

  std::mutex mutex_;  // Guards the rest.
  Plane& plane_;
  absl::flat_hash_map<TypeKey, uint32_t> refined_types_;
  absl::flat_hash_map<std::string_view, size_t> kept_text_;
};

}  // namespace fleetprof::xspace
