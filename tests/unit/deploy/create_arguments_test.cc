#include "deploy/compute/create_arguments.h"

#include <gmock/gmock.h>

namespace fleetprof::deploy::compute {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

absl::StatusOr<CreateFlags> With(const Words& extras) {
  return CreateFlagsFor({.machine_type = "m",
                         .labels = {{"version", "1"}},
                         .metadata = {{"startup-script", "#!/bin/sh"}, {"directory", "gs://b"}}},
                        extras);
}

TEST(CreateFlagsTest, HasDefaults) {
  const CreateFlags made = With({}).value();
  EXPECT_THAT(
      made.flags,
      ElementsAre("--machine-type=m", "--tags=default-allow-ssh", "--scopes=cloud-platform",
                  "--boot-disk-size=50GB", StartsWith("--image-family=debian-12"),
                  "--image-project=debian-cloud", "--labels=version=1",
                  "--metadata=directory=gs://b", "--metadata-from-file=startup-script=/dev/stdin"));
  EXPECT_EQ(made.input, "#!/bin/sh");
}

TEST(CreateFlagsTest, AnExtraReplacesItsDefault) {
  for (const std::string name :
       {"--tags", "--scopes", "--boot-disk-size", "--image-family", "--image-project"}) {
    Words flags = With({name + "=mine"}).value().flags;
    std::erase_if(flags, [&](const std::string& flag) { return FlagName(flag) != name; });
    EXPECT_THAT(flags, ElementsAre(name + "=mine"));
  }
  EXPECT_THAT(With({"--no-scopes"}).value().flags, Not(Contains(StartsWith("--scopes"))));
  EXPECT_THAT(With({"--source-snapshot=s"}).value().flags, Not(Contains(StartsWith("--image"))));
}

TEST(CreateFlagsTest, MergesDictionariesAndKeepsItsOwnEntries) {
  const CreateFlags made = With({"--labels=a=1,version=2", "--labels=b=", "--metadata=k=x=y",
                                 "--metadata=startup-script=mine", "--metadata-from-file=f=path"})
                               .value();
  EXPECT_THAT(made.flags,
              IsSupersetOf({"--labels=a=1,b=,version=1", "--metadata=directory=gs://b,k=x=y",
                            "--metadata-from-file=f=path,startup-script=/dev/stdin"}));
  EXPECT_THAT(made.warnings, SizeIs(2));
}

TEST(CreateFlagsTest, PicksASeparatorThatNoValueHas) {
  EXPECT_THAT(With({"--metadata=^;;^k=1,2;;l=<>"}).value().flags,
              Contains("--metadata=^<1>^directory=gs://b<1>k=1,2<1>l=<>"));
}

TEST(CreateFlagsTest, RefusesWhatIsNoDictionary) {
  for (const char* extra : {"--labels", "--labels=a", "--labels==b", "--metadata=a=1,,b=2"}) {
    EXPECT_THAT(MessageOf(With({extra}).status()), HasSubstr("is not KEY=VALUE")) << extra;
  }
}

}  // namespace
}  // namespace fleetprof::deploy::compute
