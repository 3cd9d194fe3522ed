#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <typeindex>

namespace fleetprof {

// Keeps the latest results that fit a budget, one version for each type and name. The latest of
// each type is kept whatever it costs, and takes at most half of the budget from the others.
// Callers that want one result at once share its making. Thread-safe.
class ResultCache {
 public:
  explicit ResultCache(size_t budget) : budget_(budget) {}

  template <typename T, typename Make, typename CostOf>
  std::shared_ptr<const T> Get(const std::string& name, const std::string& version,
                               const Make& make, const CostOf& cost_of) {
    return std::static_pointer_cast<const T>(Get({typeid(T), name}, version, [&](size_t& cost) {
      auto result = std::make_shared<const T>(make());
      cost = std::invoke(cost_of, *result);
      return result;
    }));
  }

  // Drops a finished result that `is_unwanted`, so that the next Get makes it anew.
  template <typename T, typename Predicate>
  void ForgetIf(const std::string& name, const Predicate& is_unwanted) {
    const std::lock_guard lock(mutex_);
    const auto entry = Find({typeid(T), name});
    if (entry != entries_.end() && entry->finished &&
        is_unwanted(*static_cast<const T*>(entry->result.get().get()))) {
      entries_.erase(entry);
    }
  }

  // Drops the finished results of all other versions.
  void KeepOnly(const std::set<std::string>& versions);

 private:
  using Key = std::pair<std::type_index, std::string>;
  using Result = std::shared_ptr<const void>;

  struct Entry {
    Key key;
    std::string version;
    const void* maker;  // Tells it from an entry that replaces it while it is being made.
    std::shared_future<Result> result;
    size_t cost = 0;
    bool finished = false;
  };

  Result Get(const Key& key, const std::string& version,
             const std::function<Result(size_t& cost)>& make);
  std::list<Entry>::iterator Find(const Key& key);
  void DropWhatDoesNotFit();

  const size_t budget_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // Most recently used first.
};

}  // namespace fleetprof
