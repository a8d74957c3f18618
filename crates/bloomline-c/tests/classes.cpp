// bloomline.hpp: what is a key, how each reaches C, and threads.

#include <atomic>
#include <bloomline.hpp>
#include <forward_list>
#include <numeric>
#include <set>
#include <thread>

#include "check.h"

using bloomline::Filter;
using namespace std::literals;

template <class Key, class = void>
constexpr bool is_key = false;
template <class Key>
constexpr bool is_key<Key, decltype(void(std::declval<Filter>().contains(std::declval<Key>())))> = true;
template <class Keys, class = void>
constexpr bool is_batch = false;
template <class Keys>
constexpr bool is_batch<Keys, decltype(std::declval<Filter>().insert_many(std::declval<Keys>()))> = true;

enum Colour { red };
static_assert(is_key<int> && is_key<std::uint8_t> && is_key<const char*> && is_key<std::pair<int, std::string>>);
static_assert(!is_key<bool> && !is_key<char> && !is_key<char32_t> && !is_key<double> && !is_key<Colour>);
static_assert(!is_key<std::nullptr_t> && !is_key<void*> && !is_key<int*> && !is_key<const wchar_t*>);
static_assert(!is_key<std::vector<int>> && !is_key<std::tuple<int>> && !is_key<std::pair<int, float>>);
static_assert(is_batch<std::set<std::string>> && is_batch<int (&)[3]> && is_batch<bloomline_batch>);
struct Stream {
  std::istream_iterator<long> begin() const, end() const;
};
static_assert(!is_batch<Stream>);
static_assert(!is_batch<std::string> && !is_batch<int> && !is_batch<std::vector<double>>);

template <class Work>
static bool throws(bloomline_result code, const char* words, Work work) {
  try {
    work();
  } catch (const bloomline::Error& error) {
    return error.code() == code && strstr(error.what(), words);
  }
  return false;
}

static bool same(const bloomline::Answers& answers, const std::vector<bool>& expected) {
  return std::equal(std::begin(answers), std::end(answers), expected.begin(), expected.end());
}

static void a_key_is_its_value() {
  auto filter = Filter::create(1000, 1e-4);
  filter.insert(-1);
  CHECK(filter.contains(-1LL) && filter.contains(std::int8_t{-1}));
  CHECK(!filter.contains(UINT32_MAX) && !filter.contains(UINT64_MAX));
  CHECK(filter.insert_if_new(200u) && !filter.insert_if_new(std::uint8_t{200}));

  const char *pointer = "ada", padded[8] = "ada", full[3] = {'a', 'd', 'a'};
  filter.insert(pointer);
  CHECK(filter.contains("ada") && filter.contains("ada"s) && filter.contains(padded) && filter.contains(full));
  CHECK(filter.contains(bloomline::bytes(full, 3)) && !filter.contains(1));
  filter.insert("a\0b"s);
  CHECK(filter.contains("a\0b"sv) && !filter.contains("a"));
  for (const auto& text : {std::string(48, 'x'), std::string(49, 'x'), std::string(200, 'x')}) {
    CHECK(!filter.contains(text) && filter.insert_if_new(text) && filter.contains_many(std::array{text})[0]);
    filter.insert(text + "y");
    CHECK(filter.contains(text + "y"));
  }
  CHECK(filter.insert_if_new(std::string_view()) && filter.contains(""));

  const std::uint8_t v4[] = {10, 0, 0, 1}, v6[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 10, 0, 0, 1};
  filter.insert(std::tuple(bloomline::ip(v4, 4), 80, "/home"));
  CHECK(filter.contains(std::tuple(bloomline::ip(v6, 16), 80L, "/home"s)));
  CHECK(!filter.contains(std::tuple(bloomline::uuid(v6, 16), 80, "/home")));
}

static void a_batch_is_any_container() {
  auto filter = Filter::from_keys(std::vector{-1, 2, 3, 4, 5, 6, 7}, 1e-6, "kind=cuckoo");
  CHECK(same(filter.contains_many(std::array{-1LL, 9LL}), {true, false}));
  CHECK(same(filter.contains_many(std::vector<std::uint64_t>{UINT64_MAX, 2}), {false, true}));
  CHECK(same(filter.contains_many(std::vector<unsigned>{UINT32_MAX, 2}), {false, true}));
  CHECK(same(filter.remove_many(std::set<short>{-1, 2, 3, 4, 5, 6}), std::vector(6, true)));
  CHECK(filter.remove(7) && !filter.remove(7) && filter.contains_many(std::vector<int>()).size() == 0);

  filter.insert_many(std::vector{"a\0b"s, "grace"s});
  const char* const names[] = {"grace", "a"};
  CHECK(same(filter.insert_many_if_new(names), {false, true}) && filter.contains("a\0b"sv));
  filter.insert(std::pair(7, "/home"));
  CHECK(same(filter.contains_many(std::vector{std::pair(8L, "/home"s), std::pair(7L, "/home"s)}), {false, true}));
  const std::int32_t offsets[] = {0, 4, 9};
  CHECK(same(filter.contains_many(bloomline_batch_arrow(BLOOMLINE_TEXT, offsets, 2, "alangrace", 9)), {false, true}));
}

static void filters_move_and_failures_throw() {
  auto filter = Filter::create(1000, 0.01), other = filter.copy();
  other.insert(7);
  filter.merge(other);
  filter.save("seven.bloom");
  const auto bytes = Filter::map("seven.bloom").to_bytes();
  CHECK(Filter::from_bytes(bytes.data(), bytes.size()).health().estimated_keys == 1);

  const auto invalid = BLOOMLINE_INVALID_ARGUMENT;
  const char* const null = nullptr;
  CHECK(throws(invalid, "null", [&] { return filter.contains(null); }));
  CHECK(throws(invalid, "null", [&] { return filter.contains_many(std::array{null}); }));
  CHECK(throws(invalid, "NUL", [&] { filter.save("seven\0.bloom"s); }));
  CHECK(throws(BLOOMLINE_IO, "missing", [] { Filter::load("missing"); }));
  CHECK(throws(BLOOMLINE_UNSUPPORTED, "rotate", [&] { filter.rotate(); }));
  CHECK(throws(BLOOMLINE_UNSUPPORTED, "rotate", [&] { filter.rotate_to(1); }));
  other = std::move(filter);
  CHECK(other.contains(7) && throws(invalid, "null", [&] { return filter.contains(7); }));
}

static void threads_lose_no_key_and_each_is_new_once(const char* options) {
  constexpr int threads = 4, keys = 2000;
  auto filter = Filter::create(2 * threads * keys, 1e-4, context = options);
  filter.share();
  std::vector<std::atomic<int>> wins(keys);
  std::vector<std::thread> workers;
  for (int id = 1; id <= threads; id++) {
    workers.emplace_back([&, id] {
      std::vector<int> own(keys);
      std::iota(own.begin(), own.end(), id * keys);
      for (int key = 0; key < keys; key++) wins[std::size_t(key)] += filter.insert_if_new(key);
      filter.insert_many(own);
      filter.insert(-id);
      CHECK(filter.contains_many(own).min() && filter.copy().contains(-id));
      CHECK(*bloomline_error_message() == '\0' && bloomline_share(nullptr) != BLOOMLINE_OK);
    });
  }
  for (auto& worker : workers) worker.join();
  for (int key = -threads; key < (threads + 1) * keys; key++) CHECK(filter.contains(key));
  for (const auto& count : wins) CHECK(count <= 1);
  CHECK(std::accumulate(wins.begin(), wins.end(), 0) > keys - 5);
}

// Steps over `Stride` numbers at a time. If it `Stashes`, it lends a copy that it holds itself.
template <int Stride, bool Stashes>
struct View {
  struct Iterator : std::iterator_traits<std::forward_list<long>::const_iterator> {
    const long* at;
    mutable long copy;
    const long& operator*() const { return Stashes ? copy = *at : *at; }
    Iterator& operator++() { return at += Stride, *this; }
    bool operator!=(const Iterator& other) const { return at != other.at; }
  };
  long numbers[4] = {1, 2, 3, 4};
  const long* data() const { return numbers; }
  std::size_t size() const { return 4 / Stride; }
  Iterator begin() const { return {{}, numbers, 0}; }
  Iterator end() const { return {{}, numbers + 4, 0}; }
};

static void odd_ranges_give_their_keys_or_throw() {
  auto filter = Filter::create(100, 1e-6);
  filter.insert_many(View<2, false>());
  CHECK(filter.contains(1) && !filter.contains(2) && filter.contains(3));
  try {
    filter.insert_many(View<1, true>());
    CHECK(false);
  } catch (const bloomline::Error& error) {
    CHECK(error.code() == BLOOMLINE_INVALID_ARGUMENT);
  }
}

int main() {
  odd_ranges_give_their_keys_or_throw();
  a_key_is_its_value();
  a_batch_is_any_container();
  filters_move_and_failures_throw();
  threads_lose_no_key_and_each_is_new_once("kind=blocked");
  threads_lose_no_key_and_each_is_new_once("kind=scalable");
}
