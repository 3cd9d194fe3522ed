#include "base/result_cache.h"

#include <algorithm>

namespace fleetprof {

void ResultCache::KeepOnly(const std::set<std::string>& versions) {
  const std::lock_guard lock(mutex_);
  entries_.remove_if(
      [&](const Entry& entry) { return entry.finished && !versions.contains(entry.version); });
}

ResultCache::Result ResultCache::Get(const Key& key, const std::string& version,
                                     const std::function<Result(size_t& cost)>& make) {
  std::unique_lock lock(mutex_);
  auto entry = Find(key);
  if (entry != entries_.end() && entry->version == version) {
    entries_.splice(entries_.begin(), entries_, entry);
    const std::shared_future<Result> pending = entry->result;
    lock.unlock();
    return pending.get();
  }
  if (entry != entries_.end()) entries_.erase(entry);
  std::promise<Result> promise;
  entries_.push_front({key, version, &promise, promise.get_future().share()});
  const auto is_own = [&](const Entry& each) { return !each.finished && each.maker == &promise; };
  lock.unlock();

  Result result;
  size_t cost = 0;
  try {
    result = make(cost);
  } catch (...) {
    promise.set_exception(std::current_exception());
    lock.lock();
    entries_.remove_if(is_own);
    throw;
  }
  promise.set_value(result);
  lock.lock();
  if (entry = std::ranges::find_if(entries_, is_own); entry != entries_.end()) {
    entry->cost = cost;
    entry->finished = true;
    entries_.splice(entries_.begin(), entries_, entry);
    DropWhatDoesNotFit();
  }
  return result;
}

std::list<ResultCache::Entry>::iterator ResultCache::Find(const Key& key) {
  return std::ranges::find(entries_, key, &Entry::key);
}

void ResultCache::DropWhatDoesNotFit() {
  std::set<std::type_index> types;
  std::set<const Entry*> latest;
  size_t total = 0;
  for (const Entry& entry : entries_) {
    if (!entry.finished || !types.insert(entry.key.first).second) continue;
    latest.insert(&entry);
    total += std::min(entry.cost, budget_ / 2);
  }
  entries_.remove_if([&](const Entry& entry) {
    if (!entry.finished || latest.contains(&entry)) return false;
    if (total + entry.cost > budget_) return true;
    total += entry.cost;
    return false;
  });
}

}  // namespace fleetprof
