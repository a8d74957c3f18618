// Assertions for the tests in C and C++.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bloomline.h"

#define CHECK(...) check_that((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define OK(...) CHECK((__VA_ARGS__) == BLOOMLINE_OK)
// The call gives the code, and a message that has the words.
#define FAILS(code, words, ...) CHECK((__VA_ARGS__) == (code) && failed_with(code, words))
#define COUNT(array) (sizeof(array) / sizeof *(array))

// What a loop is at, for the report of a failure.
static const char *context = "";

static inline void check_that(bool holds, const char *what, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s\n  at: %s\n  last error: %s\n", file, line, what, context, bloomline_error_message());
  _Exit(1);
}

static inline bool failed_with(bloomline_result code, const char *words) {
  return bloomline_error_code() == code && strstr(bloomline_error_message(), words) != NULL;
}

static inline size_t count_true(const bool *answers, size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += answers[i];
  return total;
}

static inline bloomline_filter *create(uint64_t capacity, const char *options) {
  bloomline_filter *filter;
  OK(bloomline_create(capacity, 1e-3, options, &filter));
  return filter;
}
