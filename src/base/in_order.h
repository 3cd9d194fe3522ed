// Makes the blocks of one output on all cores, and hands their pieces over in order.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "base/parallel.h"
#include "base/status.h"

namespace fleetprof {

// Whose turn it is to write.
class BlockTurns {
 public:
  bool IsTurnOf(size_t block) const { return next_ == block; }
  // False if the output has been given up.
  bool AwaitTurn(size_t block);
  void PassOn();
  // The first error stays.
  void GiveUp(const absl::Status& error);
  absl::Status status();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<size_t> next_ = 0;
  absl::Status status_;
};

template <typename Piece>
using PieceSink = std::function<absl::Status(Piece)>;

// Each thread calls `new_maker()` once, for what it calls as `make(block, give)` with each of its
// blocks. What that gives reaches `sink` block after block, from one thread at a time. A block
// that is early waits once its pieces' size() passes a few megabytes. An error ends all.
// The threads are not the pool's, since a sink may wait long for a slow client.
template <typename Piece, typename NewMaker>
absl::Status MakeInOrder(size_t blocks, const NewMaker& new_maker, const PieceSink<Piece>& sink) {
  constexpr size_t kMostThreads = 16;
  constexpr size_t kMostHeld = 12 << 20;
  BlockTurns turns;
  std::atomic<size_t> next = 0;
  const auto make_block = [&](size_t block, auto& make) -> absl::Status {
    std::vector<Piece> held;
    size_t held_bytes = 0;
    const auto hand_over = [&]() -> absl::Status {
      if (!turns.AwaitTurn(block)) return turns.status();
      for (Piece& piece : std::exchange(held, {})) FP_RETURN_IF_ERROR(sink(std::move(piece)));
      return absl::OkStatus();
    };
    const PieceSink<Piece> give = [&](Piece piece) {
      held_bytes += held.emplace_back(std::move(piece)).size();
      return turns.IsTurnOf(block) || held_bytes > kMostHeld ? hand_over() : absl::OkStatus();
    };
    FP_RETURN_IF_ERROR(make(block, give));
    return hand_over();
  };
  const size_t threads = std::min({blocks, ThreadCount(), kMostThreads});
  ConcurrentFor(threads, threads, [&](size_t) {
    try {
      auto make = new_maker();
      for (size_t block = next++; block < blocks; block = next++) {
        if (const absl::Status made = make_block(block, make); !made.ok())
          return turns.GiveUp(made);
        turns.PassOn();
      }
    } catch (...) {
      turns.GiveUp(absl::AbortedError("another block failed"));
      throw;
    }
  });
  return turns.status();
}

}  // namespace fleetprof
