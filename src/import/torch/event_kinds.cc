#include "import/torch/event_kinds.h"
#include <bit>
#include <cstring>
#include "import/torch/names.h"

namespace fleetprof::torch {
namespace {

// A key is the category, whether there is a number, and then the name and each field as a part.
constexpr size_t kPartHead = 1 + sizeof(uint32_t);

char* PutPart(uint8_t tag, std::string_view text, char* out) {
  const auto size = static_cast<uint32_t>(text.size());
  *out = static_cast<char>(tag);
  std::memcpy(out + 1, &size, sizeof size);
  return out + kPartHead + text.copy(out + kPartHead, text.size());
}

std::pair<uint8_t, std::string_view> TakePart(std::string_view& key) {
  uint32_t size = 0;
  std::memcpy(&size, &key[1], sizeof size);
  const std::pair<uint8_t, std::string_view> part(key[0], key.substr(kPartHead, size));
  key.remove_prefix(kPartHead + size);
  return part;
}

Category CategoryOfSpan(std::string_view name) {
  // The commonest come first.
  static constexpr std::pair<std::string_view, Category> kCategories[] = {
      {"cpu_op", Category::kOp},
      {"python_function", Category::kPython},
      {"cuda_runtime", Category::kRuntime},
      {"kernel", Category::kKernel},
      {"gpu_memcpy", Category::kCopy},
      {"gpu_memset", Category::kMemset},
      {"user_annotation", Category::kAnnotation},
      {"gpu_user_annotation", Category::kDeviceAnnotation},
      {"Operator", Category::kOp},
      {"Runtime", Category::kRuntime},
      {"Kernel", Category::kKernel},
      {"Memcpy", Category::kCopy},
      {"Memset", Category::kMemset},
      {"cuda_sync", Category::kDeviceWait},
      {"cuda_event", Category::kDeviceWait},
      {"overhead", Category::kOverhead},
      {"Trace", Category::kBookkeeping}};
  for (const auto& [known, category] : kCategories) {
    if (AreEqual(name, known)) return category;
  }
  return name.ends_with("_runtime") || name.ends_with("_driver") ? Category::kRuntime
                                                                 : Category::kOther;
}

}  // namespace

Category CategoryOf(const ChromeEvent& event) {
  if (event.is_span()) return CategoryOfSpan(event.category);
  if (event.Is('C')) return Category::kCounter;
  if (!event.is_instant() || event.name.starts_with("Iteration Start: ") ||
      event.name == "Record Window End")
    return Category::kBookkeeping;
  if (event.name == "[OutOfMemory]") return Category::kFailedAllocation;
  return event.name == "[memory]" ? Category::kMemory : Category::kOther;
}

std::optional<Field> KinetoArguments::RareFieldOf(std::string_view key) {
  constexpr std::pair<std::string_view, Field> kFields[] = {
      {"Call stack", Field::kCallStack},
      {"Collective name", Field::kCollective},
      {"In msg nelems", Field::kElementsIn},
      {"Out msg nelems", Field::kElementsOut},
      {"dtype", Field::kElementType},
      {"Process Group Name", Field::kGroupName},
      {"Process Group Description", Field::kGroupDescription},
      {"Process Group Ranks", Field::kGroupRanks},
      {"Group size", Field::kGroupSize},
      {"Src Rank", Field::kSource},
      {"Dst Rank", Field::kDestination},
      {"Rank", Field::kRankInGroup}};
  const auto* found = std::ranges::find(kFields, key, [](const auto& each) { return each.first; });
  return found == std::end(kFields) ? std::nullopt : std::optional(found->second);
}

std::string_view KinetoArguments::KeyOf(Category category, const ChromeEvent& event,
                                        std::string& room) const {
  // The parts lie side by side in the event's text.
  const size_t most = 2 + (1 + fields_.size()) * kPartHead + event.text.size();
  if (room.size() < most) room.resize(most);
  room[0] = static_cast<char>(category);
  room[1] = static_cast<char>(!number.empty());
  char* out =
      PutPart(0, category == Category::kPython ? WithoutAddress(event.name) : event.name, &room[2]);
  for (uint32_t rest = present_; rest != 0; rest &= rest - 1) {
    const int field = std::countr_zero(rest);
    // They differ from call to call for many ops, and matter for few.
    if (static_cast<Field>(field) == Field::kScalars && !NeedsScalars(event.name)) continue;
    out = PutPart(field, {fields_[field].data, fields_[field].size}, out);
  }
  return {room.data(), out};
}

EventKind::EventKind(std::string_view key)
    : category(static_cast<Category>(key[0])), has_number(key[1] != 0) {
  key.remove_prefix(2);
  name = RawJson{RawJson::Kind::kString, TakePart(key).second}.Text();
  fields_ = key;
  if (category == Category::kPython && name.starts_with('<') && name.ends_with(" object"))
    name += '>';
  // Until 2022, annotations had no category of their own.
  if (category == Category::kOp && IsFrameworkAnnotation(name)) category = Category::kAnnotation;
  // ROCm ran copies as kernels until its version 7.2.
  if (category != Category::kKernel) return;
  if (name.starts_with("__amd_rocclr_copyBuffer") || name.starts_with("MEMORY_COPY_"))
    category = Category::kCopy;
  if (name.starts_with("__amd_rocclr_fillBuffer")) category = Category::kMemset;
}

std::string_view EventKind::Raw(Field field) const {
  for (std::string_view rest = fields_; !rest.empty();) {
    if (const auto [tag, text] = TakePart(rest); tag == static_cast<uint8_t>(field)) return text;
  }
  return {};
}

}  // namespace fleetprof::torch
