// Calls with too little memory. The linker's --wrap puts these functions between bloomline and malloc.

#include <errno.h>
#include <malloc.h>

#include "check.h"

static size_t used, limit = SIZE_MAX;

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
int __real_posix_memalign(void **, size_t, size_t);
void __real_free(void *);

static bool fits(size_t size) { return used <= limit && size <= limit - used; }

static void *counted(void *block) {
  used += malloc_usable_size(block);
  return block;
}

void *__wrap_malloc(size_t size) { return fits(size) ? counted(__real_malloc(size)) : NULL; }

void *__wrap_calloc(size_t count, size_t size) {
  return fits(count * size) ? counted(__real_calloc(count, size)) : NULL;
}

void *__wrap_realloc(void *block, size_t size) {
  const size_t old = malloc_usable_size(block);
  if (size > old && !fits(size - old)) return NULL;
  used -= old;
  return counted(__real_realloc(block, size));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
  if (!fits(size) || __real_posix_memalign(block, alignment, size) != 0) return ENOMEM;
  counted(*block);
  return 0;
}

void __wrap_free(void *block) {
  // It may be one that the C library allocated for itself.
  const size_t size = malloc_usable_size(block);
  used -= size < used ? size : used;
  __real_free(block);
}

// Repeats a call with ever more memory, from none. It must fail cleanly until it works.
#define SQUEEZE(...)                                                  \
  for (size_t spare = 0;; spare += spare / 4 + 4096) {                \
    limit = used + spare;                                             \
    const bloomline_result result = (__VA_ARGS__);                    \
    limit = SIZE_MAX, context = #__VA_ARGS__;                         \
    if (result == BLOOMLINE_OK && spare > 0) break;                   \
    FAILS(BLOOMLINE_OUT_OF_MEMORY, "cannot allocate", result);        \
  }

enum { N = 100000 };
static uint32_t numbers[N];
static int32_t offsets[N + 1];
static bool answers[N];
static char text[N];

static bloomline_result ask(const bloomline_filter *filter, size_t size) {
  const bloomline_answer answer = bloomline_contains_text(filter, text, size);
  CHECK(answer != BLOOMLINE_ABSENT);
  return answer == BLOOMLINE_PRESENT ? BLOOMLINE_OK : bloomline_error_code();
}

int main(void) {
  for (int i = 0; i < N; i++) numbers[i] = (uint32_t)i, offsets[i + 1] = i + 1, text[i] = (char)('A' + i % 26);
  const bloomline_batch keys = bloomline_batch_u32(numbers, N);
  const bloomline_batch column = bloomline_batch_arrow(BLOOMLINE_TEXT, offsets, N, text, N);
  bloomline_filter *filter, *made[5];
  bloomline_bytes bytes;

  SQUEEZE(bloomline_create(2000000, 0.01, "ignore_case=true", &filter));
  OK(bloomline_insert_text(filter, text, N));
  SQUEEZE(ask(filter, N));
  // With no heap at all, a short key is still rewritten, and an error worded.
  limit = used;
  for (int round = 0; round < 100; round++) {
    OK(bloomline_insert_text(filter, "STRA\xc3\x9f" "E", 7));
    CHECK(bloomline_contains_text(filter, "stra\xc3\x9f" "e", 7) == BLOOMLINE_PRESENT);
    OK(bloomline_insert_text(filter, text, 1024));
    FAILS(BLOOMLINE_UNSUPPORTED, "remove", bloomline_remove_many(filter, keys, answers));
  }
  limit = SIZE_MAX;
  SQUEEZE(bloomline_save(filter, "large.bloom"));
  SQUEEZE(bloomline_load("large.bloom", &made[0]));
  SQUEEZE(bloomline_map("large.bloom", true, &made[1]));
  SQUEEZE(bloomline_copy(filter, &made[2]));
  SQUEEZE(bloomline_share(filter));
  SQUEEZE(bloomline_merge(filter, made[0]));
  SQUEEZE(bloomline_to_bytes(filter, &bytes));
  SQUEEZE(bloomline_from_bytes(bytes.data, bytes.size, &made[3]));
  SQUEEZE(bloomline_from_keys(keys, 0.01, "kind=static", &made[4]));
  for (size_t i = 0; i < COUNT(made); i++) bloomline_free(made[i]);
  bloomline_free_bytes(bytes), bloomline_free(filter);

  memset(text, 'a', N);
  filter = create(10, "key_type=hex");
  OK(bloomline_insert_text(filter, text, N));
  SQUEEZE(ask(filter, N));
  limit = used;
  FAILS(BLOOMLINE_INVALID_ARGUMENT, "hexadecimal", bloomline_insert_text(filter, "xyz", 3));
  limit = SIZE_MAX;
  bloomline_free(filter);

  filter = create(N, "kind=cuckoo");
  OK(bloomline_insert_many(filter, keys));
  SQUEEZE(bloomline_remove_many(filter, keys, answers));
  CHECK(count_true(answers, N) == N);
  limit = used;
  FAILS(BLOOMLINE_OUT_OF_MEMORY, "batch", bloomline_remove_many(filter, column, answers));
  CHECK(count_true(answers, N) == 0);
  // These allocate nothing.
  OK(bloomline_insert_text(filter, text, 9));
  OK(ask(filter, 9));
  OK(bloomline_insert_many(filter, bloomline_batch_u32(numbers, 100)));
  OK(bloomline_contains_many(filter, keys, answers));
  limit = SIZE_MAX;
  bloomline_free(filter);

  filter = create(1000, "kind=scalable");
  SQUEEZE(bloomline_insert_many(filter, keys));
  OK(bloomline_contains_many(filter, keys, answers));
  CHECK(count_true(answers, N) == N);
  bloomline_free(filter);
}
