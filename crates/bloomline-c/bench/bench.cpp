// Times bloomline from C++, bloomline from Rust, and Boost.Bloom, on the same keys in one process.
// They take turns in each round, and scripts/medians makes the table.

#include <sys/mman.h>

#include <algorithm>
#include <bloomline.hpp>
#include <boost/bloom.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <span>

using std::size_t;
using std::uint64_t;

// See rust_loops.rs.
extern "C" {
struct Side* rust_create(uint64_t capacity, double fpp, const uint64_t*, const char* const*, size_t count);
void rust_run(Side*, bool is_text, bool is_batch, size_t start, size_t count, bool* found);
void rust_free(Side*);
}

namespace {

constexpr double fpp = 0.01;
constexpr size_t batch = 4096, turn = 4 * batch, rounds = 1001;

// bloomline asks for huge pages, so Boost gets them too.
template <class T>
struct HugePages {
  using value_type = T;
  bool operator==(const HugePages&) const = default;
  T* allocate(size_t count) {
    const size_t page = 2 << 20, bytes = (count * sizeof(T) / page + 1) * page;
    void* memory = std::aligned_alloc(page, bytes);
    if (!memory) throw std::bad_alloc();
    madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t) { std::free(memory); }
};

// A layout with SIMD and about our memory, and Boost's fastest, which needs more memory.
template <class Key, class Layout>
using Boost = boost::bloom::filter<Key, 1, Layout, 0, boost::hash<Key>, HugePages<unsigned char>>;
using Multiblock = boost::bloom::fast_multiblock32<8>;
using Block = boost::bloom::block<uint64_t, 5>;

// Inserts `batch` keys from `start` on if `found` is null, or else asks for them.
using Contender = std::function<void(bool is_batch, size_t start, bool* found)>;

template <class Key>
Contender of_cpp(bloomline::Filter& filter, const std::vector<Key>& all) {
  return [&](bool is_batch, size_t start, bool* found) {
    const auto keys = std::span(all).subspan(start, batch);
    if (is_batch && found) {
      std::ranges::copy(filter.contains_many(keys), found);
    } else if (is_batch) {
      filter.insert_many(keys);
    } else if (found) {
      for (const auto& key : keys) *found++ = filter.contains(key);
    } else {
      for (const auto& key : keys) filter.insert(key);
    }
  };
}

// The keys are already in C's form, as Rust's are in its own.
Contender of_slices(bloomline::Filter& filter, const std::vector<bloomline_slice>& all) {
  return [&](bool is_batch, size_t start, bool* found) {
    const auto keys = std::span(all).subspan(start, batch);
    const auto view = [](auto key) { return std::string_view(static_cast<const char*>(key.data), key.size); };
    const auto slices = bloomline_batch_slices(BLOOMLINE_TEXT, keys.data(), batch);
    if (is_batch && found) {
      std::ranges::copy(filter.contains_many(slices), found);
    } else if (is_batch) {
      filter.insert_many(slices);
    } else if (found) {
      for (const auto& key : keys) *found++ = filter.contains(view(key));
    } else {
      for (const auto& key : keys) filter.insert(view(key));
    }
  };
}

template <class Layout, class Key>
Contender of_boost(size_t capacity, const std::vector<Key>& all) {
  return [&all, filter = Boost<Key, Layout>(capacity, fpp)](bool is_batch, size_t start, bool* __restrict found) mutable
             __attribute__((flatten)) {
    const auto keys = std::span(all).subspan(start, batch);
    if (is_batch && found) {
      filter.may_contain(keys.begin(), keys.end(), [&](const Key&, bool answer) { *found++ = answer; });
    } else if (is_batch) {
      filter.insert(keys.begin(), keys.end());
    } else if (found) {
      for (const auto& key : keys) *found++ = filter.may_contain(key);
    } else {
      for (const auto& key : keys) filter.insert(key);
    }
  };
}

// The filters hold the first `held` keys, and as many others follow.
void check_answers(const Contender& run, bool is_batch, size_t held) {
  bool found[batch];
  size_t present[2] = {};
  for (size_t start = 0; start < 2 * held; start += batch) {
    run(is_batch, start, found);
    present[start >= held] += size_t(std::ranges::count(found, true));
  }
  if (present[0] != held || double(present[1]) > 1.5 * fpp * double(held)) throw std::logic_error("wrong answers");
}

// The contenders are C++, Rust and the two of Boost.
void race(const char* name, size_t held, const std::array<Contender, 4>& contenders) {
  for (const auto& run : contenders) {
    for (size_t start = 0; start < held; start += batch) run(start / batch % 2, start, nullptr);
  }
  for (const bool is_batch : {false, true}) {
    for (const bool asks : {true, false}) {
      bool found[batch];
      size_t next = 0;
      for (size_t round = 0; round < rounds; round++) {
        double times[4];
        for (size_t place = 0; place < contenders.size(); place++) {
          // Each goes first in turn, and none gets keys that another has just brought into cache.
          const size_t index = (place + round) % contenders.size();
          const auto started = std::chrono::steady_clock::now();
          for (size_t done = 0; done < turn; done += batch, next += batch) {
            const size_t start = next % held + (asks && done % (2 * batch) ? held : 0);
            contenders[index](is_batch, start, asks ? found : nullptr);
          }
          const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - started;
          times[index] = taken.count() / turn;
        }
        const auto sample = [&](const char* column, double value) {
          std::printf("%zu, %s, `%s%s`\t%s\t%g\n", held, name, asks ? "contains" : "insert", is_batch ? "_many" : "",
                      column, value);
        };
        sample("C++", times[0]);
        sample("Rust", times[1]);
        sample("Extra", times[0] - times[1]);
        sample("Boost", times[2]);
        sample("Boost, one word", times[3]);
      }
    }
    for (const auto& run : contenders) check_answers(run, is_batch, held);
  }
}

void measure(size_t held) {
  std::mt19937_64 random(held);
  std::vector<uint64_t> integers(2 * held);
  std::vector<std::string> strings;
  std::vector<const char*> pointers;
  std::vector<bloomline_slice> slices;
  for (auto& key : integers) strings.push_back("https://example.org/" + std::to_string((key = random()) >> key % 16));
  for (const auto& key : strings) pointers.push_back(key.c_str()), slices.push_back({key.data(), key.size()});

  const auto against_others = [&](const char* name, bool is_text, const auto& keys, auto ours) {
    auto filter = bloomline::Filter::create(held, fpp);
    Side* side = rust_create(held, fpp, integers.data(), pointers.data(), 2 * held);
    const auto rust = [&](bool is_batch, size_t start, bool* found) {
      rust_run(side, is_text, is_batch, start, batch, found);
    };
    race(name, held, {ours(filter), rust, of_boost<Multiblock>(held, keys), of_boost<Block>(held, keys)});
    rust_free(side);
  };
  against_others("`uint64_t`", false, integers, [&](auto& filter) { return of_cpp(filter, integers); });
  against_others("`std::string`", true, strings, [&](auto& filter) { return of_cpp(filter, strings); });
  against_others("pointer and length", true, strings, [&](auto& filter) { return of_slices(filter, slices); });
}

}  // namespace

int main(int count, char** arguments) {
  std::puts("Nanoseconds a key. Boost has fast_multiblock32<8>, or block<uint64_t, 5> for one word.");
  for (int index = 1; index < count; index++) measure((std::stoul(arguments[index]) / batch + 1) * batch);
}
