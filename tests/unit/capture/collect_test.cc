#include <gmock/gmock.h>

#include <filesystem>

#include "capture/collect/shipment.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

TEST(Shipment, AFailureToReadAShippedEventFileIsForgottenOnceItPasses) {
  const test::TempDir job;
  const test::TempDir logs;
  const Location source = job.Write("events.out.tfevents.1", "records");
  const Location target = logs.location().Child(source.Name());
  Shipment shipment(HeldFile::Open(source, /*most_descriptors=*/0).value(), target);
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
