#include <gmock/gmock.h>

#include <filesystem>

#include "capture/collect/framing.h"
#include "capture/collect/shipment.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

bool IsFramedWhole(std::string_view bytes) {
  return HasWholeFraming(MemorySource({&bytes, 1})).value();
}

TEST(Framing, IsWholeOnlyAtTheEndOfAField) {
  // A varint of two bytes, 8 bytes, 4 bytes, and 128 bytes behind a length of two.
  const std::string fields = "\x08\x80\x01\x11........\x1d....\x22\x80\x01" + std::string(128, '.');
  std::vector<size_t> whole;
  for (size_t size = 0; size <= fields.size(); ++size) {
    if (IsFramedWhole(fields.substr(0, size))) whole.push_back(size);
  }
  EXPECT_THAT(whole, testing::ElementsAre(3, 12, 17, 148));
  EXPECT_FALSE(IsFramedWhole("\x02\x01."));                             // Field 0.
  EXPECT_FALSE(IsFramedWhole("\x0b"));                                  // A group.
  EXPECT_FALSE(IsFramedWhole("\x08" + std::string(10, '\x80') + "."));  // A varint of 11 bytes.
}

TEST(Shipment, AFailureToReadAShippedEventFileIsForgottenOnceItPasses) {
  const test::TempDir job;
  const test::TempDir logs;
  const Location source = job.Write("events.out.tfevents.1", "records");
  const Location target = logs.location().Child(source.Name());
  Shipment shipment(HeldFile::Open(source, job.location(), /*most_descriptors=*/0).value(),
                    [&](const auto&) { return target; });
  Outage outage;
  shipment.Advance(Shipment::Phase::kFollowing, outage);
  EXPECT_EQ(shipment.result().state, CollectedFile::State::kShipped);

  std::filesystem::rename(source.text(), source.text() + ".away");
  shipment.Advance(Shipment::Phase::kFollowing, outage);
  EXPECT_EQ(shipment.result().state, CollectedFile::State::kFailed);

  std::filesystem::rename(source.text() + ".away", source.text());
  shipment.Advance(Shipment::Phase::kFinishing, outage);
  EXPECT_EQ(shipment.result().state, CollectedFile::State::kShipped);
  EXPECT_EQ(shipment.result().bytes, 7);
  EXPECT_EQ(test::ReadFile(target), "records");
}

}  // namespace
}  // namespace fleetprof
