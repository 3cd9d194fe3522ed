#include "capture/collect/delivery.h"

#include <fmt/core.h>

#include <array>

#include "capture/collect/file_kinds.h"
#include "store/digests.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

constexpr int kMostNames = 10'000;

// A file as it is shipped. Of one that grows it is the first bytes, which appending does not
// change.
class Outgoing final : public ByteSource {
 public:
  Outgoing(const ByteSource& source, uint64_t size, const Delivery& delivery)
      : source_(source), size_(size), delivery_(delivery) {}

  uint64_t size() const override { return size_; }
  Permissions permissions() const override { return delivery_.permissions; }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    return source_.ReadAt(offset, out);
  }
  absl::Status CheckUnchanged() const override {
    return delivery_.grows ? absl::OkStatus() : source_.CheckUnchanged();
  }

 private:
  const ByteSource& source_;
  uint64_t size_;
  const Delivery& delivery_;
};

class Courier {
 public:
  Courier(const ByteSource& content, const Delivery& delivery, uint32_t crc32c)
      : content_(content),
        delivery_(delivery),
        store_(StoreFor(delivery.target)),
        receipt_{.size = content.size(), .crc32c = crc32c} {}

  absl::StatusOr<Receipt> Run() {
    FP_ASSIGN_OR_RETURN(bool done, ContinueEarlier());
    const Location& target = delivery_.target;
    for (int number = 1; !done; ++number) {
      if (number > kMostNames) {
        return absl::AlreadyExistsError(
            fmt::format("cannot create {}, or any numbered name: they are taken, or its folder is "
                        "a broken link",
                        target.text()));
      }
      receipt_.stored = target.Parent().Child(NumberedName(target.Name(), number));
      receipt_.claimed = false;
      FP_ASSIGN_OR_RETURN(done, TryName());
    }
    return receipt_;
  }

 private:
  // These return whether the content is now at `receipt_.stored`.

  // The earlier receipt says what is stored, which saves downloading it.
  absl::StatusOr<bool> ContinueEarlier() {
    const std::optional<Receipt>& earlier = delivery_.earlier;
    if (!earlier || earlier->size > content_.size()) return false;
    FP_ASSIGN_OR_RETURN(const uint32_t crc32c,
                        Crc32cOf(Outgoing(content_, earlier->size, delivery_)));
    if (crc32c != earlier->crc32c) return false;
    receipt_.stored = earlier->stored;
    receipt_.claimed = earlier->claimed;
    return earlier->size == content_.size() ? true : Extend();
  }

  absl::StatusOr<bool> TryName() {
    absl::StatusOr<FileInfo> there = store_.Stat(receipt_.stored);
    if (absl::IsNotFound(there.status()) || absl::IsPermissionDenied(there.status())) {
      const absl::Status created = store_.Write(receipt_.stored, content_, IfExists::kFail);
      if (created.ok()) return receipt_.uploaded = true;
      if (!absl::IsAlreadyExists(created)) return created;
      there = store_.Stat(receipt_.stored);
    }
    const absl::StatusOr<bool> ours = there.ok() ? IsOurs(*there) : there.status();
    // What cannot be compared counts as another's: a second copy is better than a lost one.
    if (absl::IsPermissionDenied(ours.status()) || absl::IsNotFound(ours.status())) return false;
    if (!ours.ok() || !*ours) return ours;
    return there->size == content_.size() ? true : Extend();
  }

  absl::StatusOr<bool> Extend() {
    if (!receipt_.claimed) {
      FP_ASSIGN_OR_RETURN(receipt_.claimed, Claim());
    }
    if (!receipt_.claimed) return false;
    const absl::Status replaced = store_.Write(receipt_.stored, content_, IfExists::kReplace);
    if (absl::IsPermissionDenied(replaced) && delivery_.last_chance) return false;
    FP_RETURN_IF_ERROR(replaced);
    return receipt_.uploaded = true;
  }

  // Sizes tell most files apart, so other workers' traces are not downloaded.
  absl::StatusOr<bool> IsOurs(const FileInfo& there) {
    if (delivery_.grows ? there.size > content_.size() : there.size != content_.size()) {
      return false;
    }
    FP_ASSIGN_OR_RETURN(const auto stored, store_.OpenListed(there));
    return content_.StartsWith(*stored);
  }

  absl::StatusOr<bool> Claim() {
    // The name is hashed because TensorBoard reads every file that has "tfevents" in its name.
    const Location claim = receipt_.stored.Parent().Child(
        ".fleetprof-claim-" + ToHex(Sha256(receipt_.stored.Name())).substr(0, 16));
    const std::array<std::string_view, 2> text = {delivery_.identity, "\n"};
    const absl::Status created = store_.Create(claim, text);
    if (created.ok()) return true;
    if (!absl::IsAlreadyExists(created) && !absl::IsPermissionDenied(created)) return created;
    const auto holder = store_.Open(claim);
    if (absl::IsPermissionDenied(holder.status()) || absl::IsNotFound(holder.status())) {
      return false;
    }
    FP_RETURN_IF_ERROR(holder.status());
    return (*holder)->StartsWith(MemorySource(text));
  }

  const ByteSource& content_;
  const Delivery& delivery_;
  Store& store_;
  Receipt receipt_;
};

}  // namespace

absl::StatusOr<Receipt> Deliver(const ByteSource& content, const Delivery& delivery) {
  const Outgoing shipped(content, content.size(), delivery);
  FP_ASSIGN_OR_RETURN(const uint32_t crc32c, Crc32cOf(shipped));
  return Courier(shipped, delivery, crc32c).Run();
}

}  // namespace fleetprof
