#include "present/tables/topics.h"

namespace fleetprof {

// Each is defined in the file of its name.

// Steps and hosts
TableDefinition FindingsTable();
TableDefinition CriticalPathTable();
TableDefinition HostTimeTable();
TableDefinition HostsTable();
TableDefinition StepsTable();
TableDefinition DeviceStepsTable();
TableDefinition StepKindsTable();
TableDefinition DependenciesTable();
TableDefinition DeviceGapsTable();
TableDefinition LaunchesTable();
TableDefinition CompilationsTable();
TableDefinition CommunicationTable();
TableDefinition CollectivesTable();
TableDefinition ProcessGroupsTable();
TableDefinition TransfersTable();
TableDefinition StragglersTable();
TableDefinition CausesTable();
TableDefinition ClocksTable();

// Ops
TableDefinition LayersTable();
TableDefinition WasteTable();
TableDefinition DataTypesTable();
TableDefinition HloOpsTable();
TableDefinition FrameworkOpsTable();
TableDefinition SourceLinesTable();
TableDefinition OpProfileTable();
TableDefinition RooflineTable();
TableDefinition KernelsTable();

// Programs
TableDefinition ProgramsTable();
TableDefinition HloTable();
TableDefinition NeighboursTable();
TableDefinition BuffersTable();
TableDefinition ProgramMemoryTable();

// Memory
TableDefinition MemoryUseTable();
TableDefinition AllocatorsTable();
TableDefinition MemoryTable();
TableDefinition MemoryPeakTable();

// Input and serving
TableDefinition InputOpsTable();
TableDefinition InputStagesTable();
TableDefinition RequestsTable();
TableDefinition RequestLatencyTable();
TableDefinition BatchesTable();

// Hardware
TableDefinition DevicesTable();
TableDefinition EnvironmentTable();
TableDefinition CountersTable();
TableDefinition UtilizationTable();
TableDefinition MegascaleTable();

const std::vector<TableTopic>& AllTopics() {
  static const auto* const topics = new std::vector<TableTopic>{
      {"Steps and hosts",
       {FindingsTable(), CriticalPathTable(), HostTimeTable(), HostsTable(), StepsTable(),
        DeviceStepsTable(), StepKindsTable(), DependenciesTable(), DeviceGapsTable(),
        LaunchesTable(), CompilationsTable()}},
      {"Communication",
       {CommunicationTable(), CollectivesTable(), ProcessGroupsTable(), TransfersTable(),
        StragglersTable(), CausesTable(), ClocksTable()}},
      {"Ops",
       {LayersTable(), HloOpsTable(), FrameworkOpsTable(), SourceLinesTable(), OpProfileTable(),
        RooflineTable(), KernelsTable(), DataTypesTable(), WasteTable()}},
      {"Programs",
       {ProgramsTable(), HloTable(), NeighboursTable(), BuffersTable(), ProgramMemoryTable()}},
      {"Memory", {MemoryUseTable(), AllocatorsTable(), MemoryTable(), MemoryPeakTable()}},
      {"Input and serving",
       {InputOpsTable(), InputStagesTable(), RequestsTable(), RequestLatencyTable(),
        BatchesTable()}},
      {"Hardware",
       {DevicesTable(), EnvironmentTable(), CountersTable(), UtilizationTable(), MegascaleTable()}},
  };
  return *topics;
}

std::vector<std::string_view> FocusTakenBy(std::string_view table) {
  if (table == "neighbours") return {"program", "op", "depth"};
  if (table == "hlo") return {"program", "op"};
  if (table == "buffers" || table == "program_memory" || table == "memory_use") return {"program"};
  return {};
}

const std::vector<TableDefinition>& AllTables() {
  static const auto* const tables = [] {
    auto* all = new std::vector<TableDefinition>();
    for (const TableTopic& topic : AllTopics()) {
      all->insert(all->end(), topic.tables.begin(), topic.tables.end());
    }
    return all;
  }();
  return *tables;
}

}  // namespace fleetprof
