// What the names of kernels and annotations tell, whichever framework ran them.
#pragma once

#include <optional>
#include <string_view>
#include "model/allocators.h"
#include "model/span_meaning.h"

namespace fleetprof {

// What a GPU kernel's name shows: a matrix instruction, a product without one, or neither.
std::optional<bool> NameShowsTensorCores(std::string_view kernel);

// "all-reduce" for all_reduce, AllReduce_RING and so on. Empty if the name does not tell.
std::string_view CollectiveKindIn(std::string_view name);

// Whether a user's annotation reads like waiting for input: load_batch, DataLoader, next_data.
bool SoundsLikeInput(std::string_view name);

// What a user's annotation or function reads like: input, a checkpoint, a collection, or none.
std::optional<WorkKind> KindOfUsersName(std::string_view name);

// Whether a user's scope reads like the update of the weights: optimizer, AdamW, apply_gradients.
bool SoundsLikeOptimizer(std::string_view name);

// What the name of a program's argument reads like: "opt_state[0].mu['w']", "params['w']", or an
// input.
MemoryKind KindOfArgument(std::string_view name);

// Whether a file of Python's own library, given by its name alone, only passes calls on.
bool IsPythonPlumbing(std::string_view file);

}  // namespace fleetprof
