// bloomline: filters that answer "was this key inserted?" with a certain no or a probable yes.
//
// Failure. A call that fails leaves a code and a message for its thread. It never says "absent":
// its answers read as present, as not new and as not removed, and a filter that it was to make is NULL.
//
// Pointers. NULL is refused with an error, except for an array of no items. Any other pointer must be
// valid for the whole call, and an array must have as many items as the call is told. No call keeps
// a pointer to your memory. An array for answers may not overlap the keys.
//
// Threads. Calls that take a `const bloomline_filter *` may run together. A call that takes it
// without `const` needs the filter alone. After bloomline_share, all calls but bloomline_free and
// bloomline_share may run together. Calls on different filters always may.

#ifndef BLOOMLINE_H
#define BLOOMLINE_H

// Generated from the Rust source. To update it: BLOOMLINE_WRITE_HEADER=1 cargo test -p bloomline-c

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call ended. The numbers never change, but later releases may add more.
typedef enum bloomline_result {
  // It worked.
  BLOOMLINE_OK = 0,
  // An argument is null or outside its range, or a rate is out of reach.
  BLOOMLINE_INVALID_ARGUMENT = 1,
  // There is no memory for it, or the filter's own limit allows no more.
  BLOOMLINE_OUT_OF_MEMORY = 2,
  // This filter cannot do that, or has no such option.
  BLOOMLINE_UNSUPPORTED = 3,
  // Two filters cannot be merged.
  BLOOMLINE_MISMATCH = 4,
  // The filter has no room for the keys.
  BLOOMLINE_FULL = 5,
  // The keys could never match those that the filter holds.
  BLOOMLINE_WRONG_KEY = 6,
  // A list of keys to remove looks like the wrong one.
  BLOOMLINE_WRONG_LIST = 7,
  // A save would destroy data.
  BLOOMLINE_OCCUPIED = 8,
  // The data is foreign, cut short or damaged.
  BLOOMLINE_BAD_DATA = 9,
  // The data needs a later release.
  BLOOMLINE_NEWER_FORMAT = 10,
  // Reading or writing failed.
  BLOOMLINE_IO = 11,
  // A bug in bloomline. If the call was changing a filter, free that filter.
  BLOOMLINE_INTERNAL = 255,
} bloomline_result;

// What a lookup found. Only a certain "no" is 0, so as a condition a failure reads as present.
typedef enum bloomline_answer {
  // The key was not inserted.
  BLOOMLINE_ABSENT = 0,
  // The key was inserted, or is a false positive.
  BLOOMLINE_PRESENT = 1,
  // The lookup failed: see bloomline_error_code.
  BLOOMLINE_UNKNOWN = 2,
} bloomline_answer;

// A filter of any kind. Free it with bloomline_free.
typedef struct bloomline_filter bloomline_filter;

// What a key is: one of the constants from BLOOMLINE_SIGNED to BLOOMLINE_TUPLE.
typedef uint32_t bloomline_type;

// Where some text or bytes are.
typedef struct bloomline_slice {
  const void *data;
  size_t size;
} bloomline_slice;

// Many keys, which stay in your memory. Make it with a `bloomline_batch_` function, and read only its count.
typedef struct bloomline_batch {
  size_t count;
  uint32_t form;
  bloomline_type type;
  const void *items;
  struct bloomline_slice text;
} bloomline_batch;

// A key of any type, such as `{BLOOMLINE_IP, &address, sizeof address}`.
typedef struct bloomline_key {
  bloomline_type type;
  const void *data;
  size_t size;
} bloomline_key;

// Bytes that bloomline allocated. Free them with bloomline_free_bytes.
typedef struct bloomline_bytes {
  uint8_t *data;
  size_t size;
  size_t allocated;
} bloomline_bytes;

// The state of a filter, read from its bits.
typedef struct bloomline_health {
  // About how many distinct keys it holds.
  uint64_t estimated_keys;
  // The false-positive probability that it has now.
  double fpp;
  // The share of its bits that are set.
  double fill_ratio;
  // Whether it holds more keys than its capacity.
  bool over_capacity;
  // Whether it is so full that it passes most keys.
  bool saturated;
  // Whether its keys crowd into some blocks far more than chance allows.
  bool uneven;
} bloomline_health;

// A signed integer of 1, 2, 4, 8 or 16 bytes. Integers of equal value are one key, whatever their types.
#define BLOOMLINE_SIGNED 1

// An unsigned integer of 1, 2, 4, 8 or 16 bytes.
#define BLOOMLINE_UNSIGNED 2

// UTF-8. It needs no NUL at its end, and any NUL within its size is part of the key.
#define BLOOMLINE_TEXT 3

// Bytes. They are the same key as text of those bytes, unless the key type is "hex".
#define BLOOMLINE_BYTES 4

// The 16 bytes of a UUID, in the order that it is written.
#define BLOOMLINE_UUID 5

// The 4 or 16 bytes of an IP address in network order, as in `in_addr` and `in6_addr`.
#define BLOOMLINE_IP 6

// An array of 2 to 12 keys that are not tuples. Its size is their number.
#define BLOOMLINE_TUPLE 7

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The code of this thread's latest failure. A call that works does not reset it.
enum bloomline_result bloomline_error_code(void);

// The message of this thread's latest failure, or "". It lasts until the thread fails again or ends.
const char *bloomline_error_message(void);

// An array of integers, as are the next three.
struct bloomline_batch bloomline_batch_u64(const uint64_t *keys, size_t count);

struct bloomline_batch bloomline_batch_i64(const int64_t *keys, size_t count);

struct bloomline_batch bloomline_batch_u32(const uint32_t *keys, size_t count);

struct bloomline_batch bloomline_batch_i32(const int32_t *keys, size_t count);

// An array of pointers and lengths. `type` is BLOOMLINE_TEXT or BLOOMLINE_BYTES.
struct bloomline_batch bloomline_batch_slices(bloomline_type type,
                                              const struct bloomline_slice *keys,
                                              size_t count);

// An Arrow column of BLOOMLINE_TEXT or BLOOMLINE_BYTES. Key i is `data` from `offsets[i]` up to
// `offsets[i + 1]`, so there are `count + 1` offsets. None may be negative, fall, or pass `size`.
// For a sliced column, add its offset to `offsets`. A null row is read as the bytes that it has.
struct bloomline_batch bloomline_batch_arrow(bloomline_type type,
                                             const int32_t *offsets,
                                             size_t count,
                                             const void *data,
                                             size_t size);

// The same with 64-bit offsets.
struct bloomline_batch bloomline_batch_large_arrow(bloomline_type type,
                                                   const int64_t *offsets,
                                                   size_t count,
                                                   const void *data,
                                                   size_t size);

// An array of keys of any types.
struct bloomline_batch bloomline_batch_keys(const struct bloomline_key *keys, size_t count);

// Makes an empty filter that holds `capacity` distinct keys at a false-positive probability of `fpp`.
//
// `options` is NULL, or a list such as "kind=cuckoo, seed=7, ignore_case=true". The manual has them all.
enum bloomline_result bloomline_create(uint64_t capacity,
                                       double fpp,
                                       const char *options,
                                       struct bloomline_filter **out);

// Makes a filter of `keys`, sized for their distinct number. This is how to make the kind "static".
enum bloomline_result bloomline_from_keys(struct bloomline_batch keys,
                                          double fpp,
                                          const char *options,
                                          struct bloomline_filter **out);

// Reads a saved filter and checks all of it. It comes back with its kind, seed and key settings.
enum bloomline_result bloomline_load(const char *path, struct bloomline_filter **out);

// Opens a saved filter read-only, in pages that processes share. A rotating filter is loaded instead.
// Without `verify` it opens at once, but a damaged bit can then hide a key.
//
// Replace the file only by a rename, as bloomline_save and `mv` do. Writing into it, as `cp` does,
// changes answers or kills the process.
enum bloomline_result bloomline_map(const char *path, bool verify, struct bloomline_filter **out);

// Copies a filter out of the bytes of a file, and checks all of it.
enum bloomline_result bloomline_from_bytes(const void *data, size_t size, struct bloomline_filter **out);

// Makes a copy, which is neither mapped nor shared.
enum bloomline_result bloomline_copy(const struct bloomline_filter *filter, struct bloomline_filter **out);

// Lets threads change the filter while others use it. Call it before they start.
//
// A blocked filter then takes no lock to ask or to insert. Other kinds, and a filter that was built
// from a table's columns, take a readers-writer lock for each call, so give them batches. To save
// or merge a shared filter, bloomline copies it.
enum bloomline_result bloomline_share(struct bloomline_filter *filter);

// Frees a filter. It does nothing with NULL.
void bloomline_free(struct bloomline_filter *filter);

// Writes the filter to `path` atomically. It gives BLOOMLINE_OCCUPIED rather than replace a file that
// is not a filter, or replace a filter that has keys by one that was never given any.
enum bloomline_result bloomline_save(const struct bloomline_filter *filter, const char *path);

// Gives the bytes that bloomline_save would write.
enum bloomline_result bloomline_to_bytes(const struct bloomline_filter *filter, struct bloomline_bytes *out);

// Frees what bloomline_to_bytes gave, even if that failed.
void bloomline_free_bytes(struct bloomline_bytes bytes);

// Adds every key of `other`, which must have the same kind, size, seed and key settings. Give both the
// capacity that their union needs. If it fails, `filter` is unchanged.
enum bloomline_result bloomline_merge(struct bloomline_filter *filter, const struct bloomline_filter *other);

// Tells how full the filter is and what rate it gives now. This reads all of its bits.
enum bloomline_result bloomline_health_of(const struct bloomline_filter *filter,
                                          struct bloomline_health *out);

// Forgets the oldest bucket of a rotating filter. One with a window also does so by itself.
enum bloomline_result bloomline_rotate(struct bloomline_filter *filter);

// Gives a filter with a window the time of an event, in nanoseconds since 1970. Call it before you
// insert that event's key. From then on the filter follows these times, and not the system's clock.
enum bloomline_result bloomline_rotate_to(struct bloomline_filter *filter, int64_t nanoseconds);

// Whether the key may have been inserted. The next three are shorter ways for the common types.
enum bloomline_answer bloomline_contains(const struct bloomline_filter *filter, struct bloomline_key key);

enum bloomline_answer bloomline_contains_u64(const struct bloomline_filter *filter, uint64_t key);

enum bloomline_answer bloomline_contains_i64(const struct bloomline_filter *filter, int64_t key);

enum bloomline_answer bloomline_contains_text(const struct bloomline_filter *filter,
                                              const char *key,
                                              size_t size);

// Adds the key. If it fails, the filter keeps all that it had.
enum bloomline_result bloomline_insert(struct bloomline_filter *filter, struct bloomline_key key);

enum bloomline_result bloomline_insert_u64(struct bloomline_filter *filter, uint64_t key);

enum bloomline_result bloomline_insert_i64(struct bloomline_filter *filter, int64_t key);

enum bloomline_result bloomline_insert_text(struct bloomline_filter *filter, const char *key, size_t size);

// Adds the key, and tells whether it was absent before. A new key gets false at the false-positive
// rate. Past the capacity it gives BLOOMLINE_FULL before that rate has tripled. However many threads
// race with one key, at most one gets true.
enum bloomline_result bloomline_insert_if_new(struct bloomline_filter *filter,
                                              struct bloomline_key key,
                                              bool *is_new);

enum bloomline_result bloomline_insert_if_new_u64(struct bloomline_filter *filter,
                                                  uint64_t key,
                                                  bool *is_new);

enum bloomline_result bloomline_insert_if_new_i64(struct bloomline_filter *filter, int64_t key, bool *is_new);

enum bloomline_result bloomline_insert_if_new_text(struct bloomline_filter *filter,
                                                   const char *key,
                                                   size_t size,
                                                   bool *is_new);

// Undoes one insert of the key, in a cuckoo or counting filter, and tells whether it was present.
// Remove only keys that you inserted: removing a false positive can lose other keys.
enum bloomline_result bloomline_remove(struct bloomline_filter *filter,
                                       struct bloomline_key key,
                                       bool *removed);

// The key's hash under the filter's seed and key settings, as the file format defines it.
enum bloomline_result bloomline_hash(const struct bloomline_filter *filter,
                                     struct bloomline_key key,
                                     uint64_t *out);

// Sets `found[i]` to whether key i may have been inserted. It overlaps the keys' cache misses, so it is
// faster than a loop. If it fails, every answer is true.
enum bloomline_result bloomline_contains_many(const struct bloomline_filter *filter,
                                              struct bloomline_batch keys,
                                              bool *found);

// Adds the keys. If it fails, some may have been added, except to a filter that can remove keys.
enum bloomline_result bloomline_insert_many(struct bloomline_filter *filter, struct bloomline_batch keys);

// As bloomline_insert_if_new for each key, in order. If it fails it adds none, unless a scalable filter
// could not grow: `is_new` is then true for the new keys that it did add.
enum bloomline_result bloomline_insert_many_if_new(struct bloomline_filter *filter,
                                                   struct bloomline_batch keys,
                                                   bool *is_new);

// As bloomline_remove for each key, in order. If so many are absent that some of the others are likely
// to be false positives, it gives BLOOMLINE_WRONG_LIST. If it fails it removes none.
enum bloomline_result bloomline_remove_many(struct bloomline_filter *filter,
                                            struct bloomline_batch keys,
                                            bool *removed);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BLOOMLINE_H */
