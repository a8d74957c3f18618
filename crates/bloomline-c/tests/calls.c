// Every call of bloomline.h, on every kind, and with bad input.

#include "check.h"

#define INVALID BLOOMLINE_INVALID_ARGUMENT
#define UNKNOWN(code, words, ...) CHECK((__VA_ARGS__) == BLOOMLINE_UNKNOWN && failed_with(code, words))

// More keys than are converted at a time.
enum { N = 2500 };
static uint64_t numbers[2 * N];
static bool answers[2 * N];
static char text[2 * N * 8];
static bloomline_slice slices[2 * N];
static int32_t offsets[2 * N + 1];
static int64_t large_offsets[2 * N + 1];

static void make_keys(void) {
  for (int i = 0; i < 2 * N; i++) {
    const int size = sprintf(text + offsets[i], "k%c%d", '\0', i);
    numbers[i] = (uint64_t)i;
    slices[i] = (bloomline_slice){text + offsets[i], (size_t)size};
    large_offsets[i + 1] = offsets[i + 1] = offsets[i] + size;
  }
}

static bloomline_batch first(size_t count) { return bloomline_batch_u64(numbers, count); }

static bloomline_batch column(size_t count) {
  return bloomline_batch_arrow(BLOOMLINE_TEXT, offsets, count, text, sizeof text);
}

// `keys` has 2 N keys.
static void has_first_half(const bloomline_filter *filter, bloomline_batch keys) {
  OK(bloomline_contains_many(filter, keys, answers));
  CHECK(count_true(answers, N) == N && count_true(answers + N, N) < 12);
}

static void survives_storage(const bloomline_filter *filter) {
  bloomline_filter *copies[4];
  bloomline_bytes bytes;
  OK(bloomline_save(filter, "saved.bloom"));
  OK(bloomline_load("saved.bloom", &copies[0]));
  OK(bloomline_map("saved.bloom", true, &copies[1]));
  OK(bloomline_to_bytes(filter, &bytes));
  OK(bloomline_from_bytes(bytes.data, bytes.size, &copies[2]));
  OK(bloomline_copy(copies[1], &copies[3]));
  for (size_t i = 0; i < COUNT(copies); i++) {
    has_first_half(copies[i], first(2 * N));
    bloomline_free(copies[i]);
  }
  FAILS(BLOOMLINE_BAD_DATA, "truncated", bloomline_from_bytes(bytes.data, bytes.size - 1, &copies[0]));
  bytes.data[bytes.size - 5] ^= 1;
  FAILS(BLOOMLINE_BAD_DATA, "checksum", bloomline_from_bytes(bytes.data, bytes.size, &copies[1]));
  CHECK(copies[0] == NULL && copies[1] == NULL);
  bloomline_free_bytes(bytes);
}

struct kind {
  const char *options;
  bool inserts, removes, merges;
};

static void check_kind(struct kind kind, bool is_shared) {
  bloomline_filter *filter, *other;
  bloomline_health health;
  bool answer;
  context = kind.options;
  OK(bloomline_from_keys(first(N), 1e-3, kind.options, &filter));
  if (is_shared) OK(bloomline_share(filter));
  has_first_half(filter, first(2 * N));
  survives_storage(filter);
  OK(bloomline_health_of(filter, &health));
  CHECK(health.estimated_keys > 0.95 * N && health.estimated_keys < 1.05 * N && !health.over_capacity);
  CHECK(health.fpp > 0 && health.fpp < 2e-3 && health.fill_ratio > 0 && !health.saturated && !health.uneven);
  if (!kind.inserts) FAILS(BLOOMLINE_UNSUPPORTED, "cannot take keys", bloomline_insert_u64(filter, 1));
  bloomline_free(filter);
  if (!kind.inserts) return;

  filter = create(2 * N, kind.options), other = create(2 * N, kind.options);
  if (is_shared) OK(bloomline_share(filter));
  OK(bloomline_insert_many(filter, first(N - 1)));
  OK(bloomline_insert_many_if_new(filter, bloomline_batch_u64(numbers + N - 2, 2), answers));
  CHECK(!answers[0] && answers[1]);
  has_first_half(filter, first(2 * N));
  OK(bloomline_insert_if_new_text(filter, "ada", 3, &answer));
  CHECK(answer && bloomline_contains_text(filter, "ada", 3) == BLOOMLINE_PRESENT);

  const bloomline_key ada = {BLOOMLINE_TEXT, "ada", 3};
  if (kind.removes) {
    OK(bloomline_remove(filter, ada, &answer));
    CHECK(answer && bloomline_contains(filter, ada) == BLOOMLINE_ABSENT);
    FAILS(BLOOMLINE_WRONG_LIST, "remove only", bloomline_remove_many(filter, first(2 * N), answers));
    CHECK(count_true(answers, 2 * N) == 0);
    OK(bloomline_remove_many(filter, first(100), answers));
    CHECK(count_true(answers, 100) == 100 && bloomline_contains_u64(filter, 7) == BLOOMLINE_ABSENT);
  } else {
    FAILS(BLOOMLINE_UNSUPPORTED, "cannot remove", bloomline_remove(filter, ada, &answer));
    FAILS(BLOOMLINE_UNSUPPORTED, "cannot remove", bloomline_remove_many(filter, column(0), NULL));
    CHECK(!answer);
  }

  OK(bloomline_insert_i64(other, -1));
  if (is_shared) OK(bloomline_share(other));
  if (kind.merges) {
    OK(bloomline_merge(filter, other));
    CHECK(bloomline_contains_i64(filter, -1) == BLOOMLINE_PRESENT);
    CHECK(bloomline_contains_u64(filter, UINT64_MAX) == BLOOMLINE_ABSENT);
  } else {
    FAILS(BLOOMLINE_UNSUPPORTED, "cannot be merged", bloomline_merge(filter, other));
  }
  bloomline_free(filter), bloomline_free(other);
}

static void every_kind(void) {
  const struct kind kinds[] = {
      {"kind=blocked", true, false, true},   {"layout=1, seed=7", true, false, true},
      {"kind=word", true, false, true},      {"kind=classic", true, false, true},
      {"kind=compact", true, false, true},   {"kind=counting", true, true, true},
      {"kind=cuckoo", true, true, false},    {"kind=scalable", true, false, false},
      {"kind=rotating", true, false, false}, {"kind=static", false, false, false},
  };
  for (size_t i = 0; i < 2 * COUNT(kinds); i++) check_kind(kinds[i / 2], i % 2);
  context = "";
}

static void every_form_of_batch_has_the_same_keys(void) {
  static int64_t i64[2 * N];
  static int32_t i32[2 * N];
  static uint32_t u32[2 * N];
  static bloomline_key keys[2 * N];
  bloomline_filter *filter = create(3 * N, NULL);
  for (int i = 0; i < 2 * N; i++) {
    i64[i] = i32[i] = -1 - i, u32[i] = (uint32_t)i;
    keys[i] = i % 2 ? (bloomline_key){BLOOMLINE_SIGNED, &i32[i], 4}
                    : (bloomline_key){BLOOMLINE_TEXT, slices[i].data, slices[i].size};
  }
  for (int i = 0; i < N; i++) {
    OK(bloomline_insert_u64(filter, (uint64_t)i));
    OK(bloomline_insert_i64(filter, -1 - i));
  }
  OK(bloomline_insert_many(filter, column(N)));
  has_first_half(filter, bloomline_batch_i64(i64, 2 * N));
  has_first_half(filter, bloomline_batch_i32(i32, 2 * N));
  has_first_half(filter, bloomline_batch_u32(u32, 2 * N));
  has_first_half(filter, bloomline_batch_keys(keys, 2 * N));
  has_first_half(filter, column(2 * N));
  has_first_half(filter, bloomline_batch_large_arrow(BLOOMLINE_BYTES, large_offsets, 2 * N, text, sizeof text));
  has_first_half(filter, bloomline_batch_slices(BLOOMLINE_TEXT, slices, 2 * N));
  has_first_half(filter, bloomline_batch_slices(BLOOMLINE_BYTES, slices, 2 * N));
  CHECK(bloomline_contains_text(filter, "k\0" "7", 3) && !bloomline_contains_text(filter, "k", 1));

  // A sliced column, and nothing at all.
  OK(bloomline_contains_many(filter, bloomline_batch_arrow(BLOOMLINE_TEXT, offsets + N - 1, 2, text, sizeof text), answers));
  CHECK(answers[0] && !answers[1]);
  OK(bloomline_contains_many(filter, bloomline_batch_arrow(BLOOMLINE_TEXT, NULL, 0, NULL, 0), NULL));
  OK(bloomline_insert_many(filter, bloomline_batch_u64(NULL, 0)));
  const bloomline_slice empty = {NULL, 0};
  OK(bloomline_insert_many(filter, bloomline_batch_slices(BLOOMLINE_TEXT, &empty, 1)));
  CHECK(bloomline_contains_text(filter, "", 0) == BLOOMLINE_PRESENT);
  bloomline_free(filter);
}

// The bad key of each batch is its last, so the others were answered first.
static void refuses_batch(bloomline_batch keys, const char *words) {
  bloomline_filter *filter = create(2 * N, "kind=counting");
  bloomline_health health;
  context = words;
  FAILS(INVALID, words, bloomline_contains_many(filter, keys, answers));
  CHECK(count_true(answers, keys.count) == keys.count);
  FAILS(INVALID, words, bloomline_insert_many_if_new(filter, keys, answers));
  CHECK(count_true(answers, keys.count) == 0);
  FAILS(INVALID, words, bloomline_insert_many(filter, keys));
  FAILS(INVALID, words, bloomline_remove_many(filter, keys, answers));
  OK(bloomline_health_of(filter, &health));
  CHECK(health.estimated_keys == 0);
  bloomline_free(filter);
  FAILS(INVALID, words, bloomline_from_keys(keys, 0.01, NULL, &filter));
}

static void bad_batches(void) {
  const int32_t end = offsets[N], bad[] = {-1, INT32_MIN, offsets[N - 1] - 1, sizeof text + 1};
  const int64_t large_bad[] = {-1, INT64_MIN, offsets[N - 1] - 1, end + ((int64_t)1 << 32)};
  for (size_t i = 0; i < COUNT(bad); i++) {
    offsets[N] = bad[i], large_offsets[N] = large_bad[i];
    refuses_batch(column(N), "Arrow offsets");
    refuses_batch(bloomline_batch_large_arrow(BLOOMLINE_TEXT, large_offsets, N, text, sizeof text), "Arrow offsets");
  }
  large_offsets[N] = offsets[N] = end;
  refuses_batch(bloomline_batch_arrow(BLOOMLINE_TEXT, (int32_t[]){-2, 0}, 1, text + 2, 4), "from -2 to 0");
  refuses_batch(bloomline_batch_arrow(BLOOMLINE_TEXT, offsets, 1, NULL, 4), "null");
  refuses_batch(bloomline_batch_arrow(BLOOMLINE_TEXT, NULL, 1, text, 4), "null");

  const bloomline_slice last = slices[N - 1];
  slices[N - 1].data = NULL;
  refuses_batch(bloomline_batch_slices(BLOOMLINE_TEXT, slices, N), "null");
  slices[N - 1] = (bloomline_slice){text, (size_t)-1};
  refuses_batch(bloomline_batch_slices(BLOOMLINE_BYTES, slices, N), "larger than any");
  slices[N - 1] = last;
  refuses_batch(bloomline_batch_slices(BLOOMLINE_UUID, slices, N), "BLOOMLINE_TEXT or");
  refuses_batch(bloomline_batch_u64(NULL, N), "null");
  refuses_batch((bloomline_batch){.count = 3}, "must come from");
  context = "";
}

static void bad_keys(void) {
  const bloomline_key parts[] = {{BLOOMLINE_TEXT, "ab", 2}, {BLOOMLINE_TUPLE, parts, 2}};
  const struct {
    bloomline_key key;
    const char *words;
  } cases[] = {
      {{0, NULL, 0}, "type 0"},
      {{BLOOMLINE_TEXT, NULL, 1}, "null"},
      {{BLOOMLINE_SIGNED, text, 3}, "but has 3"},
      {{BLOOMLINE_UUID, text, 36}, "must have 16"},
      {{BLOOMLINE_IP, text, 8}, "4 or 16"},
      {{BLOOMLINE_TUPLE, parts, 1}, "2 to 12"},
      {{BLOOMLINE_TUPLE, parts, 13}, "2 to 12"},
      {{BLOOMLINE_TUPLE, parts, 2}, "not be a tuple"},
      {{BLOOMLINE_TUPLE, NULL, 2}, "null"},
  };
  bloomline_filter *filter = create(100, "key_type=hex");
  for (size_t i = 0; i < COUNT(cases); i++) {
    refuses_batch(bloomline_batch_keys(&cases[i].key, 1), cases[i].words);
    UNKNOWN(INVALID, cases[i].words, bloomline_contains(filter, cases[i].key));
    FAILS(INVALID, cases[i].words, bloomline_insert(filter, cases[i].key));
  }
  UNKNOWN(INVALID, "hexadecimal", bloomline_contains_text(filter, "0xff", 4));
  FAILS(INVALID, "hexadecimal", bloomline_contains_many(filter, column(N), answers));
  bloomline_free(filter);
}

static void null_arguments(void) {
  bloomline_filter *filter = create(100, NULL), *made = filter;
  const bloomline_key key = {BLOOMLINE_TEXT, "a", 1};
  bloomline_health health;
  bloomline_bytes bytes;
  uint64_t hash;
  bool answer = true;
  UNKNOWN(INVALID, "filter must not be null", bloomline_contains(NULL, key));
  UNKNOWN(INVALID, "null", bloomline_contains_u64(NULL, 1));
  UNKNOWN(INVALID, "null", bloomline_contains_i64(NULL, 1));
  UNKNOWN(INVALID, "null", bloomline_contains_text(filter, NULL, 1));
  answers[0] = false;
  const bloomline_result results[] = {
      bloomline_contains_many(NULL, first(1), answers),
      bloomline_contains_many(filter, first(1), NULL),
      bloomline_create(1, 0.1, NULL, NULL),
      bloomline_from_keys(first(1), 0.1, NULL, NULL),
      bloomline_load(NULL, &made),
      bloomline_map(NULL, true, &made),
      bloomline_from_bytes(NULL, 9, &made),
      bloomline_copy(NULL, &made),
      bloomline_share(NULL),
      bloomline_save(NULL, "x"),
      bloomline_save(filter, NULL),
      bloomline_to_bytes(NULL, &bytes),
      bloomline_to_bytes(filter, NULL),
      bloomline_merge(NULL, filter),
      bloomline_merge(filter, NULL),
      bloomline_health_of(NULL, &health),
      bloomline_health_of(filter, NULL),
      bloomline_rotate(NULL),
      bloomline_rotate_to(NULL, 1),
      bloomline_hash(NULL, key, &hash),
      bloomline_hash(filter, key, NULL),
      bloomline_insert(NULL, key),
      bloomline_insert_text(filter, NULL, 1),
      bloomline_insert_many(NULL, first(1)),
      bloomline_insert_if_new(NULL, key, &answer),
      bloomline_insert_if_new_u64(filter, 0, NULL),
      bloomline_insert_many_if_new(filter, first(1), NULL),
      bloomline_remove(filter, key, NULL),
      bloomline_remove_many(NULL, first(1), answers + 1),
  };
  for (size_t i = 0; i < COUNT(results); i++) CHECK(results[i] == INVALID);
  CHECK(answers[0] && !answer && made == NULL && !bloomline_contains_u64(filter, 0));
  bloomline_free_bytes(bytes), bloomline_free(NULL), bloomline_free(filter);
}

static void options(void) {
  bloomline_filter *filter = create(100, " ignore_case=true,trim = true, normalize=true,");
  OK(bloomline_insert_text(filter, " \xc3\x89 ", 4));
  CHECK(bloomline_contains_text(filter, "e\xcc\x81", 3) == BLOOMLINE_PRESENT);
  bloomline_free(filter);
  filter = create(100, "key_type=integer,quick_integers=true");
  OK(bloomline_insert_text(filter, "-42", 3));
  CHECK(bloomline_contains_i64(filter, -42) == BLOOMLINE_PRESENT);
  bloomline_free(filter);

  FAILS(BLOOMLINE_UNSUPPORTED, "no option \"colour\"", bloomline_create(1, 0.1, "colour=red", &filter));
  FAILS(INVALID, "name=value", bloomline_create(1, 0.1, "trim", &filter));
  FAILS(INVALID, "one of blocked", bloomline_create(1, 0.1, "kind=best", &filter));
  FAILS(INVALID, "UTF-8", bloomline_create(1, 0.1, "\xff", &filter));
  FAILS(INVALID, "fpp", bloomline_create(1, 1.5, NULL, &filter));
}

static void rotation(void) {
  const int64_t second = 1000000000;
  bloomline_filter *filter = create(100, "window=60, clock=events");
  FAILS(BLOOMLINE_UNSUPPORTED, "rotate_to", bloomline_insert_u64(filter, 1));
  FAILS(INVALID, "negative", bloomline_rotate_to(filter, -1));
  OK(bloomline_rotate_to(filter, 1000 * second));
  OK(bloomline_insert_u64(filter, 1));
  OK(bloomline_rotate_to(filter, 1060 * second));
  CHECK(bloomline_contains_u64(filter, 1) == BLOOMLINE_PRESENT);
  OK(bloomline_rotate(filter));
  CHECK(bloomline_contains_u64(filter, 1) == BLOOMLINE_ABSENT);
  bloomline_free(filter);
}

static void de_duplication_stops(bool is_shared) {
  bloomline_filter *filter = create(1000, NULL);
  bloomline_result result;
  uint64_t key = 0;
  bool is_new;
  if (is_shared) OK(bloomline_share(filter));
  FAILS(BLOOMLINE_FULL, "capacity of 1000", bloomline_insert_many_if_new(filter, first(N), answers));
  CHECK(count_true(answers, N) == 0 && !bloomline_contains_u64(filter, 0));
  static const uint64_t repeats[N];
  OK(bloomline_insert_many_if_new(filter, bloomline_batch_u64(repeats, N), answers));
  CHECK(count_true(answers, N) == 1);
  // Plain inserts take room too.
  OK(bloomline_insert_many(filter, first(key = 900)));
  while ((result = bloomline_insert_if_new_u64(filter, key, &is_new)) == BLOOMLINE_OK && key < N) key++;
  CHECK(result == BLOOMLINE_FULL && !is_new && key >= 1000 && key < 1300);
  bloomline_free(filter);
}

static void files_are_guarded(void) {
  bloomline_filter *blank = create(100, NULL), *other = create(100, "seed=1");
  FILE *notes = fopen("notes.txt", "w");
  CHECK(notes != NULL && fputs("not a filter", notes) >= 0 && fclose(notes) == 0);
  FAILS(BLOOMLINE_OCCUPIED, "not a bloomline filter", bloomline_save(blank, "notes.txt"));
  FAILS(BLOOMLINE_OCCUPIED, "no keys", bloomline_save(blank, "saved.bloom"));
  FAILS(BLOOMLINE_MISMATCH, "seed", bloomline_merge(blank, other));
  FAILS(INVALID, "itself", bloomline_merge(blank, blank));
  OK(bloomline_save(blank, "\xff.bloom"));
  bloomline_free(blank), bloomline_free(other);

  FAILS(BLOOMLINE_IO, "missing.bloom", bloomline_load("missing.bloom", &other));
  OK(bloomline_map("\xff.bloom", false, &other));
  FAILS(BLOOMLINE_UNSUPPORTED, "read-only", bloomline_insert_u64(other, 1));
  FAILS(BLOOMLINE_UNSUPPORTED, "read-only", bloomline_share(other));
  bloomline_free(other);
}

// The file has 42, from a column of numbers.
static void a_column_refuses_other_keys(bool is_shared) {
  const bloomline_slice keys[] = {{"ada", 3}, {"42", 2}};
  bloomline_filter *filter;
  OK(bloomline_load(TESTS "/column.bloom", &filter));
  if (is_shared) OK(bloomline_share(filter));
  CHECK(bloomline_contains_u64(filter, 42) == BLOOMLINE_PRESENT && !bloomline_contains_text(filter, "ada", 3));
  UNKNOWN(BLOOMLINE_WRONG_KEY, "holds numbers", bloomline_contains_text(filter, "42", 2));
  FAILS(BLOOMLINE_WRONG_KEY, "holds numbers",
        bloomline_contains_many(filter, bloomline_batch_slices(BLOOMLINE_TEXT, keys, 2), answers));
  CHECK(answers[0] && answers[1]);

  bloomline_filter *merged;
  OK(bloomline_create(10, 0.01, NULL, &merged));
  if (is_shared) {
    OK(bloomline_share(merged));
    FAILS(BLOOMLINE_WRONG_KEY, "before you share", bloomline_merge(merged, filter));
  } else {
    OK(bloomline_merge(merged, filter));
    UNKNOWN(BLOOMLINE_WRONG_KEY, "holds numbers", bloomline_contains_text(merged, "42", 2));
  }
  bloomline_free(merged), bloomline_free(filter);
}

int main(void) {
  make_keys();
  every_kind();
  every_form_of_batch_has_the_same_keys();
  bad_batches();
  bad_keys();
  null_arguments();
  options();
  rotation();
  files_are_guarded();
  for (int is_shared = 0; is_shared < 2; is_shared++) {
    de_duplication_stops(is_shared);
    a_column_refuses_other_keys(is_shared);
  }
}
