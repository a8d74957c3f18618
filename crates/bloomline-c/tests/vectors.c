// Runs the format's test data, keys.tsv, from the folder of golden files.

#include <arpa/inet.h>

#include "check.h"

static const char *const lacking[] = {"bool",    "decimal", "float", "date",    "time",
                                      "instant", "socket",  "none",  "sequence"};

static unsigned char hex_pair(const char *digits) {
  unsigned char byte;
  CHECK(sscanf(digits, "%2hhx", &byte) == 1);
  return byte;
}

// Takes the narrowest of the types that hold it, so that every width gets its turn.
static bloomline_key integer(const char *digits, unsigned char *room) {
  __extension__ typedef unsigned __int128 wide;
  const bool is_negative = *digits == '-';
  wide magnitude = 0;
  for (digits += is_negative; *digits; digits++) magnitude = magnitude * 10 + (unsigned)(*digits - '0');
  const wide value = is_negative ? -magnitude : magnitude, needed = is_negative ? 2 * ~value : value;
  size_t size = 1;
  while (size < sizeof value && needed >> 8 * size != 0) size *= 2;
  memcpy(room, &value, sizeof value);
  const size_t start = htons(1) == 1 ? sizeof value - size : 0;
  return (bloomline_key){is_negative ? BLOOMLINE_SIGNED : BLOOMLINE_UNSIGNED, room + start, size};
}

// Returns false for a type that C lacks.
static bool parse(char *type, unsigned char *room, bloomline_key *key) {
  char *value = strchr(type, ':');
  CHECK(value != NULL);
  *value++ = '\0';
  *key = (bloomline_key){0, room, 0};
  if (!strcmp(type, "int")) {
    *key = integer(value, room);
  } else if (!strcmp(type, "text")) {
    key->type = BLOOMLINE_TEXT;
    for (; *value; value += *value == '%' ? 3 : 1) {
      room[key->size++] = *value == '%' ? hex_pair(value + 1) : (unsigned char)*value;
    }
  } else if (!strcmp(type, "bytes") || !strcmp(type, "uuid")) {
    key->type = *type == 'b' ? BLOOMLINE_BYTES : BLOOMLINE_UUID;
    for (; *value; value += 2) room[key->size++] = hex_pair(value += *value == '-');
  } else if (!strcmp(type, "ip")) {
    *key = (bloomline_key){BLOOMLINE_IP, room, strchr(value, ':') ? 16 : 4};
    CHECK(inet_pton(key->size == 4 ? AF_INET : AF_INET6, value, room) == 1);
  } else {
    size_t known = 0;
    while (known < COUNT(lacking) && strcmp(type, lacking[known])) known++;
    CHECK(known < COUNT(lacking));
    return false;
  }
  return true;
}

static void check_key(bloomline_filter *filter, bloomline_key key, uint64_t hash, bool is_present) {
  uint64_t ours;
  OK(bloomline_hash(filter, key, &ours));
  CHECK(ours == hash);
  CHECK(bloomline_contains(filter, key) == (is_present ? BLOOMLINE_PRESENT : BLOOMLINE_ABSENT));

  // Enough copies that the batch does not go key by key.
  enum { COPIES = 40 };
  bloomline_key keys[COPIES];
  bloomline_slice slices[COPIES];
  bool found[COPIES];
  for (size_t i = 0; i < COPIES; i++) keys[i] = key, slices[i] = (bloomline_slice){key.data, key.size};
  OK(bloomline_contains_many(filter, bloomline_batch_keys(keys, COPIES), found));
  CHECK(count_true(found, COPIES) == (is_present ? COPIES : 0));
  if (key.type == BLOOMLINE_TEXT || key.type == BLOOMLINE_BYTES) {
    OK(bloomline_contains_many(filter, bloomline_batch_slices(key.type, slices, COPIES), found));
    CHECK(count_true(found, COPIES) == (is_present ? COPIES : 0));
  }
  bloomline_free(filter);
}

int main(void) {
  enum { LINE = 4096, PARTS = 12 };
  static char line[LINE], fields[LINE];
  static unsigned char room[PARTS][LINE];
  size_t checked = 0, skipped = 0;
  FILE *data = fopen("keys.tsv", "r");
  CHECK(data != NULL);
  while ((context = fgets(line, LINE, data))) {
    CHECK(strchr(line, '\n') != NULL);
    if (*line == '#') continue;
    const char *file = strtok(strcpy(fields, line), "\t");
    const uint64_t hash = strtoull(strtok(NULL, "\t"), NULL, 16);
    const char *answer = strtok(NULL, "\t");
    const bool is_present = !strcmp(answer, "inserted") || !strcmp(answer, "present");
    CHECK(is_present || !strcmp(answer, "absent"));

    bloomline_key parts[PARTS];
    size_t count = 0;
    bool is_known = true;
    for (char *field; (field = strtok(NULL, "\t\n")); count++) {
      CHECK(count < PARTS);
      is_known &= parse(field, room[count], &parts[count]);
    }
    skipped += !is_known;
    if (!is_known) continue;

    const bloomline_key key = count == 1 ? parts[0] : (bloomline_key){BLOOMLINE_TUPLE, parts, count};
    bloomline_filter *loaded, *mapped;
    OK(bloomline_load(file, &loaded));
    check_key(loaded, key, hash, is_present);
    OK(bloomline_map(file, true, &mapped));
    check_key(mapped, key, hash, is_present);
    checked++;
  }
  fclose(data);
  printf("%zu keys agree, and %zu are of types that C lacks\n", checked, skipped);
  return checked > skipped ? 0 : 1;
}
