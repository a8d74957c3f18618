// bloomline's default hash (wyhash, final version 3), where the C++ compiler can inline it.
// The harness compares the two at start-up and refuses a mismatch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// The layout of `Text` in src/keys/buffer.rs.
struct Text {
  const unsigned char* start;
  std::size_t len;
};

class Wyhash {
  using u64 = std::uint64_t;

  static constexpr u64 secret[4] = {0xa3b293ac4b656c93, 0x3a47722bc6a94ee1,
                                    0x4b2b5593e136a6d1, 0xc56374cc6ac58b69};
  static constexpr u64 start = 0xe220a8397b1dcdaf ^ secret[0];

  static u64 fold(u64 a, u64 b) {
    const auto product = static_cast<unsigned __int128>(a) * b;
    return static_cast<u64>(product >> 64) ^ static_cast<u64>(product);
  }

  template <typename Word>
  static u64 read(const unsigned char* at) {
    Word word;
    std::memcpy(&word, at, sizeof word);
    return word;
  }

  static u64 absorb(const unsigned char* at, u64 salt, u64 state) {
    return fold(read<u64>(at) ^ salt, read<u64>(at + 8) ^ state);
  }

  static u64 finish(u64 a, u64 b, u64 state, u64 len) {
    return fold(secret[1] ^ len, fold(a ^ secret[1], b ^ state));
  }

 public:
  // Spares Boost a mixing step of its own, and lets one filter take both types of key.
  using is_avalanching = std::true_type;
  using is_transparent = void;

  [[gnu::always_inline]] u64 operator()(u64 key) const {
    return finish(key << 32 | key >> 32, key, start, 8);
  }

  [[gnu::always_inline]] u64 operator()(const Text& key) const {
    const auto [at, len] = key;
    if (len > 16) {
      const unsigned char* next = at;
      const unsigned char* end = at + len;
      u64 state = start;
      if (len > 48) {
        u64 second = state, third = state;
        for (; end - next > 48; next += 48) {
          state = absorb(next, secret[1], state);
          second = absorb(next + 16, secret[2], second);
          third = absorb(next + 32, secret[3], third);
        }
        state ^= second ^ third;
      }
      for (; end - next > 16; next += 16) state = absorb(next, secret[1], state);
      return finish(read<u64>(end - 16), read<u64>(end - 8), state, len);
    }
    if (len >= 4) {
      using u32 = std::uint32_t;
      const std::size_t step = len / 8 * 4;
      return finish(read<u32>(at) << 32 | read<u32>(at + step),
                    read<u32>(at + len - 4) << 32 | read<u32>(at + len - 4 - step), start, len);
    }
    return finish(len ? at[0] << 16 | at[len / 2] << 8 | at[len - 1] : 0, 0, start, len);
  }
};
