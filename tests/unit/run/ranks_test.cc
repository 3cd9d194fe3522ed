#include "run/ranks.h"

#include <gmock/gmock.h>

namespace fleetprof::run {
namespace {

using testing::ElementsAre;

RankVariables Variables(std::string words) {
  std::ranges::replace(words, ' ', '\0');
  return RankVariablesIn(words);
}

std::vector<ChosenRank> Chosen(const std::vector<TorchProcess>& processes,
                               const std::string& own = "") {
  return ChooseRanks(processes, Variables(own));
}

TEST(Ranks, OnlyTheLaunchersNumbersAreKept) {
  EXPECT_EQ(Variables("TOKEN=5 RANK=3 WORLD_SIZE=x LOCAL_RANK MY_RANK=1 PMI_SIZE="),
            (RankVariables{{"RANK", 3}}));
}

TEST(Ranks, EachLauncherGivesAPlace) {
  for (const char* words :
       {"RANK=2 WORLD_SIZE=4 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1",
        "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4", "PMI_RANK=2 PMI_SIZE=4",
        "RANK=-1 WORLD_SIZE=4 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4"}) {
    EXPECT_THAT(Chosen({{{7, 1}, Variables(words)}}), ElementsAre(ChosenRank{0, Place{2, 4}}));
  }
  EXPECT_THAT(Chosen({{{7, 1}, Variables("RANK=4 WORLD_SIZE=4")}}), ElementsAre(ChosenRank{0}));
}

TEST(Ranks, LaunchersAndHelpersAreLeftOutEvenIfTheirThreadsHaveNoNames) {
  const RankVariables first = Variables("RANK=0 WORLD_SIZE=2 LOCAL_RANK=0");
  EXPECT_THAT(Chosen({{{10, 1}, Variables("RANK=0 WORLD_SIZE=1")},
                      {{12, 10, 1}, Variables("RANK=1 WORLD_SIZE=2 LOCAL_RANK=1")},
                      {{11, 10, 1}, first},
                      {{21, 20, 11, 10, 1}, first}}),
              ElementsAre(ChosenRank{2, Place{0, 2}}, ChosenRank{1, Place{1, 2}}));
}

TEST(Ranks, ALauncherBetweenRestartsIsNoRank) {
  const std::vector<std::string> threads = {"python", "pt_elastic"};
  EXPECT_THAT(Chosen({{{10, 1}, {}, RoleOf(threads)}}), testing::IsEmpty());
}

TEST(Ranks, AProcessAloneIsCapturedWithoutItsWorkers) {
  EXPECT_THAT(Chosen({{{10, 1}}, {{11, 10, 1}}}), ElementsAre(ChosenRank{0}));
}

TEST(Ranks, ARankMayStartTheOthersAsUnderLightning) {
  const std::vector<std::string> threads = {"python", "pt_nccl_watchdg"};
  EXPECT_THAT(Chosen({{{10, 1}, {}, RoleOf(threads)},
                      {{11, 10, 1}, Variables("LOCAL_RANK=1 WORLD_SIZE=2"), RoleOf(threads)}}),
              ElementsAre(ChosenRank{0}, ChosenRank{1}));
}

TEST(Ranks, ANumberThatTwoShareIsNeithers) {
  const RankVariables task = Variables("SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2");
  EXPECT_THAT(Chosen({{{11, 1}, task}, {{12, 1}, task}}),
              ElementsAre(ChosenRank{0}, ChosenRank{1}));
}

TEST(Ranks, TorchrunsAbsentRanksAreNamedUnlessEachHasItsOwnRun) {
  const std::string words = "RANK=4 WORLD_SIZE=6 LOCAL_RANK=1 LOCAL_WORLD_SIZE=3";
  const ChosenRank present{0, Place{4, 6}};
  EXPECT_THAT(Chosen({{{11, 1}, Variables(words)}}),
              ElementsAre(ChosenRank{{}, Place{3, 6}}, present, ChosenRank{{}, Place{5, 6}}));
  EXPECT_THAT(Chosen({{{11, 1}, Variables(words)}}, words), ElementsAre(present));
}

}  // namespace
}  // namespace fleetprof::run
