#include "import/torch/event_kinds.h"
#include <bit>
#include <cstring>
#include "import/torch/names.h"

namespace fleetprof::torch {
namespace {

// A key is the category, whether there is a number, and then the name and each field as a part.
void AppendPart(uint8_t tag, std::string_view text, std::string& key) {
  std::array<char, 5> head{static_cast<char>(tag)};
  const auto size = static_cast<uint32_t>(text.size());
  std::memcpy(&head[1], &size, sizeof size);
  key.append(head.data(), head.size()).append(text);
}

std::pair<uint8_t, std::string_view> TakePart(std::string_view& key) {
  uint32_t size = 0;
  std::memcpy(&size, &key[1], sizeof size);
  const std::pair<uint8_t, std::string_view> part(key[0], key.substr(5, size));
  key.remove_prefix(5 + size);
  return part;
}

Category CategoryOfSpan(std::string_view name) {
  if (name == "cpu_op" || name == "Operator") return Category::kOp;
  if (name == "python_function") return Category::kPython;
  if (name.ends_with("_runtime") || name.ends_with("_driver") || name == "Runtime")
    return Category::kRuntime;
  if (name == "kernel" || name == "Kernel") return Category::kKernel;
  if (name == "gpu_memcpy" || name == "Memcpy") return Category::kCopy;
  if (name == "gpu_memset" || name == "Memset") return Category::kMemset;
  if (name == "user_annotation") return Category::kAnnotation;
  if (name == "gpu_user_annotation") return Category::kDeviceAnnotation;
  if (name == "cuda_sync" || name == "cuda_event") return Category::kDeviceWait;
  if (name == "overhead") return Category::kOverhead;
  return name == "Trace" ? Category::kBookkeeping : Category::kOther;
}

}  // namespace

Category CategoryOf(const ChromeEvent& event) {
  if (event.is_span()) return CategoryOfSpan(event.category);
  if (event.phase == 'C') return Category::kCounter;
  if (!event.is_instant() || event.name.starts_with("Iteration Start: ") ||
      event.name == "Record Window End")
    return Category::kBookkeeping;
  return event.name == "[memory]" ? Category::kMemory : Category::kOther;
}

void KinetoArguments::WriteKey(Category category, const ChromeEvent& event,
                               std::string& key) const {
  key.assign({static_cast<char>(category), static_cast<char>(!number.empty())});
  AppendPart(0, category == Category::kPython ? WithoutAddress(event.name) : event.name, key);
  for (uint32_t rest = present_; rest != 0; rest &= rest - 1) {
    const int field = std::countr_zero(rest);
    // They differ from call to call for many ops, and matter for few.
    if (static_cast<Field>(field) == Field::kScalars && !NeedsScalars(event.name)) continue;
    AppendPart(field, {fields_[field].data, fields_[field].size}, key);
  }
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
