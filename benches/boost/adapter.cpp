// Boost.Bloom behind a C interface, built by scripts/fetch-boost and loaded by
// src/contenders/boost.rs. The timed loops are here, so that Boost inlines into them.

#include <sys/mman.h>

#include <algorithm>
#include <boost/bloom.hpp>
#include <boost/version.hpp>
#include <cstdlib>
#include <iterator>
#include <new>

#include "wyhash.hpp"

namespace {

using std::size_t;
using std::uint64_t;

// The ordinary heap, or the huge pages that bloomline asks for.
template <typename T>
struct Pages {
  using value_type = T;
  static constexpr size_t huge_page = 2 << 20;
  bool huge;

  explicit Pages(bool huge) : huge(huge) {}
  template <typename U>
  Pages(const Pages<U>& other) : huge(other.huge) {}
  bool operator==(const Pages& other) const { return huge == other.huge; }

  T* allocate(size_t count) {
    const size_t bytes = count * sizeof(T);
    const size_t whole_pages = (bytes + huge_page - 1) / huge_page * huge_page;
    void* memory = huge ? std::aligned_alloc(huge_page, whole_pages) : std::malloc(bytes);
    if (!memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (huge) madvise(memory, whole_pages, MADV_HUGEPAGE);
#endif
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t) { std::free(memory); }
};

// A batch of 0 means a loop of single-key calls.
struct Batch {
  const void* keys;
  size_t count;
  size_t batch;
  bool text;
};

struct AnyFilter {
  virtual ~AnyFilter() = default;
  virtual void insert(const Batch&) = 0;
  virtual void contains(const Batch&, bool* answers) const = 0;
  virtual void clear() = 0;
  virtual size_t bits() const = 0;
};

template <typename Subfilter>
struct Filter final : AnyFilter {
  using Inner = boost::bloom::filter<uint64_t, 1, Subfilter, 0, Wyhash, Pages<unsigned char>>;
  Inner inner;

  Filter(size_t bits, bool huge) : inner(bits, Pages<unsigned char>(huge)) {}

  void insert(const Batch& b) override {
    if (b.text) return insert(static_cast<const Text*>(b.keys), b.count, b.batch);
    insert(static_cast<const uint64_t*>(b.keys), b.count, b.batch);
  }
  void contains(const Batch& b, bool* answers) const override {
    if (b.text) return contains(static_cast<const Text*>(b.keys), b.count, b.batch, answers);
    contains(static_cast<const uint64_t*>(b.keys), b.count, b.batch, answers);
  }
  void clear() override { inner.clear(); }
  size_t bits() const override { return inner.capacity(); }

  template <typename Key>
  [[gnu::flatten, gnu::noinline]] void insert(const Key* keys, size_t count, size_t batch) {
    if (batch == 0) {
      for (size_t i = 0; i < count; ++i) inner.insert(keys[i]);
      return;
    }
    for (size_t len; (len = std::min(batch, count)); keys += len, count -= len) {
      inner.insert(keys, keys + len);
    }
  }

  template <typename Key>
  [[gnu::flatten, gnu::noinline]] void contains(const Key* keys, size_t count, size_t batch,
                                                bool* answers) const {
    if (batch == 0) {
      for (size_t i = 0; i < count; ++i) answers[i] = inner.may_contain(keys[i]);
      return;
    }
    for (size_t len; (len = std::min(batch, count)); keys += len, count -= len) {
      inner.may_contain(keys, keys + len, [&](const Key&, bool found) { *answers++ = found; });
    }
  }
};

struct Layout {
  const char* name;
  unsigned k;
  size_t (*bits_for)(size_t keys, double fpp);
  double (*fpp_for)(size_t keys, size_t bits);
  AnyFilter* (*create)(size_t bits, bool huge);
};

template <typename Subfilter>
constexpr Layout layout(const char* name) {
  using Inner = typename Filter<Subfilter>::Inner;
  auto create = [](size_t bits, bool huge) -> AnyFilter* {
    try {
      return new Filter<Subfilter>(bits, huge);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  };
  return {name, Subfilter::k, Inner::capacity_for, Inner::fpr_for, create};
}

using namespace boost::bloom;
#define LAYOUT(...) layout<__VA_ARGS__>(#__VA_ARGS__)
const Layout layouts[] = {
    LAYOUT(block<uint64_t, 2>),    LAYOUT(block<uint64_t, 4>),    LAYOUT(block<uint64_t, 5>),
    LAYOUT(fast_multiblock32<5>),  LAYOUT(fast_multiblock32<8>),  LAYOUT(fast_multiblock32<11>),
    LAYOUT(fast_multiblock32<16>), LAYOUT(fast_multiblock64<8>),  LAYOUT(fast_multiblock64<14>),
};

}  // namespace

// The layout of `Api` in src/contenders/boost.rs.
struct Api {
  const char* build;
  const Layout* layouts;
  size_t layout_count;
  uint64_t (*hash_integer)(uint64_t);
  uint64_t (*hash_text)(const Text*);
  void (*insert)(AnyFilter*, const Batch*);
  void (*contains)(const AnyFilter*, const Batch*, bool*);
  void (*clear)(AnyFilter*);
  size_t (*bits)(const AnyFilter*);
  void (*destroy)(AnyFilter*);
};

extern "C" const Api boost_bloom_api_1 = {
    "Boost " BOOST_LIB_VERSION ", " BUILD_DESCRIPTION,
    layouts,
    std::size(layouts),
    [](uint64_t key) { return Wyhash()(key); },
    [](const Text* key) { return Wyhash()(*key); },
    [](AnyFilter* filter, const Batch* batch) { filter->insert(*batch); },
    [](const AnyFilter* filter, const Batch* batch, bool* out) { filter->contains(*batch, out); },
    [](AnyFilter* filter) { filter->clear(); },
    [](const AnyFilter* filter) { return filter->bits(); },
    [](AnyFilter* filter) { delete filter; },
};
