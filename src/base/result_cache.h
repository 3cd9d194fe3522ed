#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace fleetprof {

// Keeps the latest results that fit a budget, one version for each name. The last one is kept
// whatever its size. Callers that want one result at once share its making. Thread-safe.
template <typename T>
class ResultCache {
 public:
  using Result = std::shared_ptr<const T>;

  ResultCache(size_t budget, std::function<size_t(const T&)> cost_of)
      : budget_(budget), cost_of_(std::move(cost_of)) {}

  Result Get(const std::string& name, const std::string& version, const std::function<T()>& make) {
    std::unique_lock lock(mutex_);
    auto entry = Find(name);
    if (entry != entries_.end() && entry->version == version) {
      entries_.splice(entries_.begin(), entries_, entry);
      const std::shared_future<Result> pending = entry->result;
      lock.unlock();
      return pending.get();
    }
    if (entry != entries_.end()) entries_.erase(entry);
    std::promise<Result> promise;
    entries_.push_front({name, version, promise.get_future().share()});
    lock.unlock();

    Result result;
    try {
      result = std::make_shared<const T>(make());
    } catch (...) {
      promise.set_exception(std::current_exception());
      Forget(name);
      throw;
    }
    promise.set_value(result);
    Charge(name, version, cost_of_(*result));
    return result;
  }

  // Drops a finished result that `is_unwanted`, so that the next Get makes it anew.
  void ForgetIf(const std::string& name, const std::function<bool(const T&)>& is_unwanted) {
    const std::lock_guard lock(mutex_);
    const auto entry = Find(name);
    if (entry != entries_.end() && entry->finished && is_unwanted(*entry->result.get())) {
      entries_.erase(entry);
    }
  }

  // Drops the finished results of all other versions.
  void KeepOnly(const std::set<std::string>& versions) {
    const std::lock_guard lock(mutex_);
    entries_.remove_if(
        [&](const Entry& entry) { return entry.finished && !versions.contains(entry.version); });
  }

 private:
  struct Entry {
    std::string name;
    std::string version;
    std::shared_future<Result> result;
    size_t cost = 0;
    bool finished = false;
  };

  typename std::list<Entry>::iterator Find(const std::string& name) {
    auto entry = entries_.begin();
    while (entry != entries_.end() && entry->name != name) ++entry;
    return entry;
  }

  void Forget(const std::string& name) {
    const std::lock_guard lock(mutex_);
    if (const auto entry = Find(name); entry != entries_.end()) entries_.erase(entry);
  }

  void Charge(const std::string& name, const std::string& version, size_t cost) {
    const std::lock_guard lock(mutex_);
    const auto charged = Find(name);
    if (charged == entries_.end() || charged->version != version) return;
    charged->cost = cost;
    charged->finished =
        charged->result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    size_t total = cost;
    entries_.remove_if([&](const Entry& entry) {
      return entry.finished && &entry != &*charged && (total += entry.cost) > budget_;
    });
  }

  const size_t budget_;
  const std::function<size_t(const T&)> cost_of_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // Most recently used first.
};

}  // namespace fleetprof
