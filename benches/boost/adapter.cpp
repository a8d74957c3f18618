// Boost.Bloom behind a C interface, built by scripts/fetch-boost and loaded by
// src/contenders/boost.rs. The timed loops are here, so that Boost inlines into them.

#include <sys/mman.h>

#include <algorithm>
#include <boost/bloom.hpp>
#include <boost/version.hpp>
#include <cstdlib>
#include <iterator>
#include <new>
#include <string_view>

namespace {

using std::size_t;
using std::uint64_t;

struct Text {
  const char* start;
  size_t len;
};

// Boost's default hashing for both key types, so that one filter serves both. A default filter
// mixes an integer's boost::hash with mulx64, and takes a string's as it is.
struct DefaultHash {
  using is_transparent = void;
  using is_avalanching = std::true_type;

  size_t operator()(uint64_t key) const {
    return boost::bloom::detail::mulx64(boost::hash<uint64_t>()(key));
  }
  size_t operator()(const Text& key) const {
    return boost::hash<std::string_view>()({key.start, key.len});
  }
};

template <typename Plain, typename Key>
bool sets_default_bits(Plain plain, Key key) {
  using Subfilter = boost::bloom::block<uint64_t, 4>;
  boost::bloom::filter<Plain, 1, Subfilter> theirs({plain}, 1 << 16);
  boost::bloom::filter<Key, 1, Subfilter, 0, DefaultHash> ours({key}, 1 << 16);
  return std::ranges::equal(theirs.array(), ours.array());
}

template <typename T>
struct HugePages {
  using value_type = T;
  static constexpr size_t page = 2 << 20;

  bool operator==(const HugePages&) const = default;

  T* allocate(size_t count) {
    const size_t bytes = (count * sizeof(T) + page - 1) / page * page;
    void* memory = std::aligned_alloc(page, bytes);
    if (!memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t) { std::free(memory); }
};

enum class Call : int { single, bulk, chained };

struct Batch {
  const void* keys;
  size_t count;
  Call call;
  bool text;
};

struct AnyFilter {
  virtual ~AnyFilter() = default;
  virtual void insert(const Batch&) = 0;
  virtual void contains(const Batch&, bool* answers) const = 0;
  virtual void clear() = 0;
  virtual size_t bits() const = 0;
};

template <typename Subfilter, size_t Stride>
struct Filter final : AnyFilter {
  using Inner =
      boost::bloom::filter<uint64_t, 1, Subfilter, Stride, DefaultHash, HugePages<unsigned char>>;
  Inner inner;

  explicit Filter(size_t bits) : inner(bits) {}

  void insert(const Batch& b) override {
    if (b.text) return insert(inner, static_cast<const Text*>(b.keys), b.count, b.call);
    insert(inner, static_cast<const uint64_t*>(b.keys), b.count, b.call);
  }
  void contains(const Batch& b, bool* answers) const override {
    if (b.text) return contains(static_cast<const Text*>(b.keys), b.count, b.call, answers);
    const auto keys = static_cast<const uint64_t*>(b.keys);
    if (b.call == Call::chained) return contains_chained(keys, b.count, answers);
    contains(keys, b.count, b.call, answers);
  }
  void clear() override { inner.clear(); }
  size_t bits() const override { return inner.capacity(); }

  // `__restrict` lets the filter's fields stay in registers, as Rust's `&mut` does.
  template <typename Key>
  [[gnu::flatten, gnu::noinline]] static void insert(Inner& __restrict filter, const Key* keys,
                                                     size_t count, Call call) {
    if (call == Call::bulk) return filter.insert(keys, keys + count);
    for (size_t i = 0; i < count; ++i) filter.insert(keys[i]);
  }

  template <typename Key>
  [[gnu::flatten, gnu::noinline]] void contains(const Key* keys, size_t count, Call call,
                                                bool* __restrict answers) const {
    if (call == Call::bulk) {
      inner.may_contain(keys, keys + count, [&](const Key&, bool found) { *answers++ = found; });
      return;
    }
    for (size_t i = 0; i < count; ++i) answers[i] = inner.may_contain(keys[i]);
  }

  // The twin of `contains_chained` in src/contenders/adapter.rs.
  [[gnu::flatten, gnu::noinline]] void contains_chained(const uint64_t* keys, size_t count,
                                                        bool* __restrict answers) const {
    uint64_t last = 0;
    for (size_t i = 0; i < count; ++i) {
      last = answers[i] = inner.may_contain(keys[i] ^ (last >> 1));
      asm("" : "+r"(last));
    }
  }
};

struct Layout {
  const char* name;
  unsigned k;
  size_t (*bits_for)(size_t keys, double fpp);
  double (*fpp_for)(size_t keys, size_t bits);
  AnyFilter* (*create)(size_t bits);
};

template <typename Subfilter, size_t Stride>
constexpr Layout layout(const char* name) {
  using Inner = typename Filter<Subfilter, Stride>::Inner;
  auto create = [](size_t bits) -> AnyFilter* {
    try {
      return new Filter<Subfilter, Stride>(bits);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  };
  return {name, Subfilter::k, Inner::capacity_for, Inner::fpr_for, create};
}

using namespace boost::bloom;
// Stride 0 aligns the blocks. Boost's guide picks stride 1, which overlaps them to save memory,
// with a k of 7, 9 and 14 for FPPs of 1%, 0.1% and 0.01%.
#define STRIDES(...) layout<__VA_ARGS__, 0>(#__VA_ARGS__), layout<__VA_ARGS__, 1>(#__VA_ARGS__ " stride 1")
const Layout layouts[] = {
    STRIDES(block<uint64_t, 2>),    STRIDES(block<uint64_t, 4>),    STRIDES(block<uint64_t, 5>),
    STRIDES(fast_multiblock32<5>),  STRIDES(fast_multiblock32<7>),  STRIDES(fast_multiblock32<8>),
    STRIDES(fast_multiblock32<9>),  STRIDES(fast_multiblock32<11>), STRIDES(fast_multiblock32<14>),
    STRIDES(fast_multiblock32<16>), STRIDES(fast_multiblock64<8>),  STRIDES(fast_multiblock64<14>),
};

}  // namespace

// The layout of `Api` in src/contenders/boost.rs.
struct Api {
  const char* build;
  const Layout* layouts;
  size_t layout_count;
  bool (*hashes_by_default)();
  void (*insert)(AnyFilter*, const Batch*);
  void (*contains)(const AnyFilter*, const Batch*, bool*);
  void (*clear)(AnyFilter*);
  size_t (*bits)(const AnyFilter*);
  void (*destroy)(AnyFilter*);
};

extern "C" const Api boost_bloom_api_2 = {
    "Boost " BOOST_LIB_VERSION ", " BUILD_DESCRIPTION,
    layouts,
    std::size(layouts),
    [] {
      return sets_default_bits(uint64_t{42}, uint64_t{42}) &&
             sets_default_bits(std::string_view("a key"), Text{"a key", 5});
    },
    [](AnyFilter* filter, const Batch* batch) { filter->insert(*batch); },
    [](const AnyFilter* filter, const Batch* batch, bool* out) { filter->contains(*batch, out); },
    [](AnyFilter* filter) { filter->clear(); },
    [](const AnyFilter* filter) { return filter->bits(); },
    [](AnyFilter* filter) { delete filter; },
};
