// bloomline for C++17. Each method is the call of the same name in bloomline.h, which says what it
// does and which calls may run together. A failure throws bloomline::Error.

#ifndef BLOOMLINE_HPP
#define BLOOMLINE_HPP

#include <array>
#include <cstdint>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <valarray>
#include <vector>

#include "bloomline.h"

namespace bloomline {

class Error : public std::runtime_error {
 public:
  Error(bloomline_result code, const char* message) : std::runtime_error(message), code_(code) {}
  bloomline_result code() const noexcept { return code_; }

 private:
  bloomline_result code_;
};

// Keys that C++ has no type for. Each points to your memory, and holds no copy.
inline bloomline_key bytes(const void* data, std::size_t size) { return {BLOOMLINE_BYTES, data, size}; }
inline bloomline_key uuid(const void* data, std::size_t size) { return {BLOOMLINE_UUID, data, size}; }
inline bloomline_key ip(const void* data, std::size_t size) { return {BLOOMLINE_IP, data, size}; }

using Health = bloomline_health;

// One answer for each key of a batch.
using Answers = std::valarray<bool>;

namespace detail {

[[noreturn]] inline void fail() { throw Error(bloomline_error_code(), bloomline_error_message()); }

inline void check(bloomline_result result) {
  if (result != BLOOMLINE_OK) fail();
}

template <class T, class... Others>
constexpr bool is_one_of = (std::is_same_v<T, Others> || ...);

// No conversion makes a key. A bool, a character, a float or an enum would silently become another one.
template <class T>
constexpr bool is_integer =
    is_one_of<T, signed char, short, int, long, long long, unsigned char, unsigned short, unsigned,
              unsigned long, unsigned long long>;
template <class T>
constexpr bool is_text = std::is_convertible_v<const T&, std::string_view> && !std::is_null_pointer_v<T>;
template <class T>
constexpr bool is_part = is_integer<T> || is_text<T> || std::is_same_v<T, bloomline_key>;
template <class T>
inline constexpr bool is_tuple = false;
template <class... Parts>
inline constexpr bool is_tuple<std::tuple<Parts...>> =
    sizeof...(Parts) >= 2 && (is_part<std::decay_t<Parts>> && ...);
template <class First, class Second>
inline constexpr bool is_tuple<std::pair<First, Second>> = is_tuple<std::tuple<First, Second>>;

template <class Key>
using if_key = std::enable_if_t<is_part<Key> || is_tuple<Key>, int>;

template <class Range>
using Item = decltype(*std::begin(std::declval<const Range&>()));
template <class Range>
using Category = typename std::iterator_traits<decltype(std::begin(std::declval<const Range&>()))>::iterator_category;
// Keys that an iterator makes or reads as it goes would be gone before the call.
template <class Range>
using if_range =
    std::enable_if_t<std::is_lvalue_reference_v<Item<Range>> && std::is_base_of_v<std::forward_iterator_tag, Category<Range>>,
                     if_key<std::decay_t<Item<Range>>>>;

template <class Range, class = void>
inline constexpr bool is_contiguous = false;
template <class Range>
inline constexpr bool is_contiguous<Range, decltype(void(std::data(std::declval<const Range&>())))> = true;

template <class Text>
std::string_view view(const Text& text) {
  if constexpr (std::is_pointer_v<Text>) {
    if (text == nullptr) throw Error(BLOOMLINE_INVALID_ARGUMENT, "a key must not be null");
  }
  if constexpr (std::extent_v<Text> > 0) {
    // A full array has no NUL.
    const std::string_view all(text, std::extent_v<Text>);
    return all.substr(0, all.find('\0'));
  } else {
    return text;
  }
}

// A file name or options, which C would end at a NUL.
inline const char* c_string(const std::string& text) {
  if (text.find('\0') == text.npos) return text.c_str();
  throw Error(BLOOMLINE_INVALID_ARGUMENT, "a path or an option must not contain a NUL");
}

template <std::size_t Count>
struct Parts {
  std::array<bloomline_key, Count> parts;
  operator bloomline_key() const { return {BLOOMLINE_TUPLE, parts.data(), Count}; }
};

// Something that converts to the bloomline_key, which lasts as long as it and `key` do.
template <class Key>
auto describe(const Key& key) {
  if constexpr (is_integer<Key>) {
    return bloomline_key{std::is_signed_v<Key> ? BLOOMLINE_SIGNED : BLOOMLINE_UNSIGNED, &key, sizeof key};
  } else if constexpr (is_text<Key>) {
    const auto text = view(key);
    return bloomline_key{BLOOMLINE_TEXT, text.data(), text.size()};
  } else if constexpr (is_tuple<Key>) {
    return std::apply([](const auto&... parts) { return Parts<sizeof...(parts)>{{describe(parts)...}}; }, key);
  } else {
    return key;
  }
}

// Calls whichever of four entries suits the key.
template <auto Signed, auto Unsigned, auto Text, auto Any, class Handle, class Key, class... Out>
auto call(Handle filter, const Key& key, Out... out) {
  if constexpr (is_integer<Key> && std::is_signed_v<Key>) {
    return Signed(filter, key, out...);
  } else if constexpr (is_integer<Key>) {
    return Unsigned(filter, key, out...);
  } else if constexpr (is_text<Key>) {
    const auto text = view(key);
    return Text(filter, text.data(), text.size(), out...);
  } else {
    return Any(filter, describe(key), out...);
  }
}

// An array of what `convert` makes of each of `keys`.
template <class Range, class Convert>
auto gather(const Range& keys, Convert convert) {
  using Converted = decltype(convert(*std::begin(keys)));
  const auto count = static_cast<std::size_t>(std::distance(std::begin(keys), std::end(keys)));
  std::unique_ptr<Converted[]> items(new Converted[count]);
  auto* next = items.get();
  // Some iterators claim to be forward ones, yet keep the key in themselves.
  if (auto first = std::begin(keys), twin = first; count > 0 && std::addressof(*first) != std::addressof(*twin)) {
    throw Error(BLOOMLINE_INVALID_ARGUMENT, "these keys last only as long as their iterator: copy them to a vector");
  }
  for (const auto& key : keys) *next++ = convert(key);
  return std::pair(std::move(items), count);
}

// Lends `use` a batch of `keys`. No key's bytes are copied.
template <class Range, class Use>
auto with_batch(const Range& keys, Use use) {
  using Key = std::decay_t<Item<Range>>;
  if constexpr (is_integer<Key> && sizeof(Key) >= 4 && is_contiguous<Range>) {
    const void* const data = std::data(keys);
    const auto count = static_cast<std::size_t>(std::size(keys));
    // A view with a stride has data() too.
    if (count == 0 || std::addressof(*std::next(std::begin(keys), std::ptrdiff_t(count - 1))) == std::data(keys) + count - 1) {
      if constexpr (sizeof(Key) == 8) {
        return use(std::is_signed_v<Key> ? bloomline_batch_i64(static_cast<const std::int64_t*>(data), count)
                                         : bloomline_batch_u64(static_cast<const std::uint64_t*>(data), count));
      } else {
        return use(std::is_signed_v<Key> ? bloomline_batch_i32(static_cast<const std::int32_t*>(data), count)
                                         : bloomline_batch_u32(static_cast<const std::uint32_t*>(data), count));
      }
    }
  }
  if constexpr (is_text<Key>) {
    const auto slices = gather(keys, [](const auto& key) {
      const auto text = view(key);
      return bloomline_slice{text.data(), text.size()};
    });
    return use(bloomline_batch_slices(BLOOMLINE_TEXT, slices.first.get(), slices.second));
  } else {
    const auto [described, count] = gather(keys, [](const auto& key) { return describe(key); });
    if constexpr (is_tuple<Key>) {
      const std::vector<bloomline_key> tuples(described.get(), described.get() + count);
      return use(bloomline_batch_keys(tuples.data(), count));
    } else {
      return use(bloomline_batch_keys(described.get(), count));
    }
  }
}

template <class Use>
auto with_batch(const bloomline_batch& keys, Use use) {
  return use(keys);
}

template <class Keys, class = int>
inline constexpr bool is_batch = std::is_same_v<Keys, bloomline_batch>;
template <class Keys>
inline constexpr bool is_batch<Keys, if_range<Keys>> = true;
template <class Keys>
using if_batch = std::enable_if_t<is_batch<Keys>, int>;

}  // namespace detail

// A filter of any kind.
//
// A key is an integer, a string, what bytes(), uuid() or ip() gives, or a std::tuple or std::pair of
// those. A batch is a container of keys, or a bloomline_batch.
class Filter {
 public:
  static Filter create(std::uint64_t capacity, double fpp, const std::string& options = {}) {
    return make(bloomline_create, capacity, fpp, detail::c_string(options));
  }
  template <class Keys, detail::if_batch<Keys> = 0>
  static Filter from_keys(const Keys& keys, double fpp, const std::string& options = {}) {
    return detail::with_batch(keys, [&](bloomline_batch batch) {
      return make(bloomline_from_keys, batch, fpp, detail::c_string(options));
    });
  }
  static Filter load(const std::string& path) { return make(bloomline_load, detail::c_string(path)); }
  static Filter map(const std::string& path, bool verify = true) {
    return make(bloomline_map, detail::c_string(path), verify);
  }
  static Filter from_bytes(const void* data, std::size_t size) { return make(bloomline_from_bytes, data, size); }
  Filter copy() const { return make(bloomline_copy, get()); }

  void save(const std::string& path) const { detail::check(bloomline_save(get(), detail::c_string(path))); }
  std::vector<std::uint8_t> to_bytes() const {
    struct Owner {
      bloomline_bytes bytes{};
      ~Owner() { bloomline_free_bytes(bytes); }
    } owner;
    detail::check(bloomline_to_bytes(get(), &owner.bytes));
    return {owner.bytes.data, owner.bytes.data + owner.bytes.size};
  }

  template <class Key, detail::if_key<Key> = 0>
  [[nodiscard]] bool contains(const Key& key) const {
    const auto answer =
        detail::call<bloomline_contains_i64, bloomline_contains_u64, bloomline_contains_text, bloomline_contains>(
            get(), key);
    if (answer == BLOOMLINE_UNKNOWN) detail::fail();
    return answer != BLOOMLINE_ABSENT;
  }
  template <class Key, detail::if_key<Key> = 0>
  void insert(const Key& key) {
    detail::check(
        detail::call<bloomline_insert_i64, bloomline_insert_u64, bloomline_insert_text, bloomline_insert>(get(), key));
  }
  template <class Key, detail::if_key<Key> = 0>
  bool insert_if_new(const Key& key) {
    bool is_new;
    detail::check(detail::call<bloomline_insert_if_new_i64, bloomline_insert_if_new_u64,
                               bloomline_insert_if_new_text, bloomline_insert_if_new>(get(), key, &is_new));
    return is_new;
  }
  template <class Key, detail::if_key<Key> = 0>
  bool remove(const Key& key) {
    bool removed;
    detail::check(bloomline_remove(get(), detail::describe(key), &removed));
    return removed;
  }

  template <class Keys, detail::if_batch<Keys> = 0>
  [[nodiscard]] Answers contains_many(const Keys& keys) const {
    return answer(bloomline_contains_many, get(), keys);
  }
  template <class Keys, detail::if_batch<Keys> = 0>
  void insert_many(const Keys& keys) {
    detail::with_batch(keys, [&](bloomline_batch batch) { detail::check(bloomline_insert_many(get(), batch)); });
  }
  template <class Keys, detail::if_batch<Keys> = 0>
  Answers insert_many_if_new(const Keys& keys) {
    return answer(bloomline_insert_many_if_new, get(), keys);
  }
  template <class Keys, detail::if_batch<Keys> = 0>
  Answers remove_many(const Keys& keys) {
    return answer(bloomline_remove_many, get(), keys);
  }

  void merge(const Filter& other) { detail::check(bloomline_merge(get(), other.get())); }
  void share() { detail::check(bloomline_share(get())); }
  void rotate() { detail::check(bloomline_rotate(get())); }
  void rotate_to(std::int64_t nanoseconds) { detail::check(bloomline_rotate_to(get(), nanoseconds)); }
  Health health() const {
    Health health;
    detail::check(bloomline_health_of(get(), &health));
    return health;
  }

  // The handle for bloomline.h, which this still owns. It is null after a move.
  bloomline_filter* get() noexcept { return handle_.get(); }
  const bloomline_filter* get() const noexcept { return handle_.get(); }

 private:
  struct Free {
    void operator()(bloomline_filter* filter) const noexcept { bloomline_free(filter); }
  };
  std::unique_ptr<bloomline_filter, Free> handle_;

  explicit Filter(bloomline_filter* handle) : handle_(handle) {}

  template <class Entry, class... Arguments>
  static Filter make(Entry entry, Arguments... arguments) {
    bloomline_filter* handle;
    detail::check(entry(arguments..., &handle));
    return Filter(handle);
  }

  template <class Entry, class Handle, class Keys>
  static Answers answer(Entry entry, Handle filter, const Keys& keys) {
    return detail::with_batch(keys, [&](bloomline_batch batch) {
      Answers answers(batch.count);
      detail::check(entry(filter, batch, batch.count == 0 ? nullptr : &answers[0]));
      return answers;
    });
  }
};

}  // namespace bloomline

#endif  // BLOOMLINE_HPP
