#include "base/container.h"

#include <gmock/gmock.h>
#include <sched.h>

#include "support/temp_dir.h"

namespace fleetprof {
namespace {

TEST(ContainerMemory, IsTheLowestLimitOfTheGroupAndThoseAboveIt) {
  const test::TempDir root;
  EXPECT_EQ(ContainerMemory(root.location().text()), std::nullopt);
  root.Write("proc/self/cgroup", "0::/pods/pod/container\n");
  root.Write("sys/fs/cgroup/pods/pod/container/memory.max", "max\n");
  EXPECT_EQ(ContainerMemory(root.location().text()), std::nullopt);
  root.Write("sys/fs/cgroup/pods/memory.max", "9000000000\n");
  root.Write("sys/fs/cgroup/pods/pod/memory.max", "5000000000\n");
  root.Write("sys/fs/cgroup/pods/other/memory.max", "7\n");
  EXPECT_EQ(ContainerMemory(root.location().text()), 5'000'000'000);
}

TEST(ContainerMemory, IsAtTheTopInsideAContainerOfEitherVersion) {
  const test::TempDir root;
  root.Write("sys/fs/cgroup/memory.max", "2000\n");
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
  root.Write("proc/self/cgroup", "0::/\n");
  EXPECT_EQ(ContainerMemory(root.location().text()), 2000);
  root.Write("proc/self/cgroup", "5:cpu:/docker/id\n4:blkio,memory:/docker/id\n");
  EXPECT_EQ(ContainerMemory(root.location().text()), 1000);
}

TEST(ContainerCores, IsTheLowestQuotaOfTheGroupAndThoseAboveItRoundedUp) {
  const test::TempDir root;
  EXPECT_EQ(ContainerCores(root.location().text()), std::nullopt);
  root.Write("proc/self/cgroup", "0::/pods/pod/container\n");
  root.Write("sys/fs/cgroup/pods/pod/container/cpu.max", "max 100000\n");
  root.Write("sys/fs/cgroup/pods/other/cpu.max", "1000 100000\n");
  EXPECT_EQ(ContainerCores(root.location().text()), std::nullopt);
  root.Write("sys/fs/cgroup/pods/cpu.max", "400000 50000\n");
  EXPECT_EQ(ContainerCores(root.location().text()), 8);
  root.Write("sys/fs/cgroup/pods/pod/cpu.max", "2500000 1000000\n");
  EXPECT_EQ(ContainerCores(root.location().text()), 3);
  root.Write("sys/fs/cgroup/pods/pod/container/cpu.max", "10000 100000\n");
  EXPECT_EQ(ContainerCores(root.location().text()), 1);
}

TEST(ContainerCores, FollowsOnlyTheCpuControllerOfVersion1) {
  const test::TempDir root;
  const auto set_quota = [&](const std::string& group, std::string_view quota) {
    root.Write("sys/fs/cgroup/cpu" + group + "/cpu.cfs_quota_us", quota);
    root.Write("sys/fs/cgroup/cpu" + group + "/cpu.cfs_period_us", "100000\n");
  };
  root.Write("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/docker/id\n0::/\n");
  set_quota("/other", "100000\n");
  set_quota("/docker/id", "-1\n");
  EXPECT_EQ(ContainerCores(root.location().text()), std::nullopt);
  set_quota("", "600000\n");
  EXPECT_EQ(ContainerCores(root.location().text()), 6);
  set_quota("/docker", "200000\n");
  EXPECT_EQ(ContainerCores(root.location().text()), 2);
}

TEST(UsableCores, IsTheLesserOfTheQuotaAndTheAffinityMask) {
  cpu_set_t mask;
  ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
  const test::TempDir root;
  root.Write("proc/self/cgroup", "0::/\n");
  for (const char* no_limit : {"max 100000\n", "900000000 100000\n", "100000 0\n", ""}) {
    root.Write("sys/fs/cgroup/cpu.max", no_limit);
    EXPECT_EQ(UsableCores(root.location().text()), CPU_COUNT(&mask)) << no_limit;
  }
  root.Write("sys/fs/cgroup/cpu.max", "50000 100000\n");
  EXPECT_EQ(UsableCores(root.location().text()), 1);
}

}  // namespace
}  // namespace fleetprof
