package bloomline;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Seeded wyhash (final version 3), the quick hash of integers, and the arithmetic that places a hash. */
final class Hasher {
    static final long NEXT = 0xd1342543de82ef95L;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);
    private static final int[] BALANCED_BYTES = IntStream.range(0, 256).filter(b -> Integer.bitCount(b) == 4).toArray();
    /** Some builds of the first release drew the secret in these ways. */
    private static final int ONLY_32_BITS = 1, NO_CARRIES = 2;

    final long seed;
    private final long start, s1, s2, s3;

    Hasher(long seed) {
        this(seed, 0);
    }

    private Hasher(long seed, int variant) {
        long z = seed + 0x9e3779b97f4a7c15L;
        z = (z ^ z >>> 30) * 0xbf58476d1ce4e5b9L;
        z = (z ^ z >>> 27) * 0x94d049bb133111ebL;
        long mixed = z ^ z >>> 31;
        long[] secret = secret(mixed, seed == 0 ? 0 : variant);
        this.seed = seed;
        start = mixed ^ secret[0];
        s1 = secret[1];
        s2 = secret[2];
        s3 = secret[3];
    }

    /** The hasher that a stored filter was made with, or null. */
    static Hasher stored(long seed, long fingerprint) {
        return IntStream.rangeClosed(0, ONLY_32_BITS | NO_CARRIES).mapToObj(variant -> new Hasher(seed, variant))
                .filter(hasher -> hasher.fingerprint() == fingerprint).findFirst().orElse(null);
    }

    /** Four odd words of balanced bytes, of which any two differ in half their bits. */
    private static long[] secret(long state, int variant) {
        long[] secret = new long[4];
        for (int settled = 0; settled < secret.length;) {
            long drawn = 0;
            for (int shift = 0; shift < 64; shift += 8) {
                state += 0xa0761d6478bd642fL;
                long other = state ^ 0xe7037ed1a0b428dbL;
                long random = (variant & NO_CARRIES) == 0 ? mum(state, other) : mumWithoutCarries(state, other);
                random &= (variant & ONLY_32_BITS) == 0 ? -1 : 0xffffffffL;
                // Java 17's own unsigned remainder is slow, and 70 is even.
                drawn |= (long) BALANCED_BYTES[(int) ((random >>> 1) % 35 * 2 + (random & 1))] << shift;
            }
            long word = secret[settled] = drawn;
            if ((word & 1) == 1 && Arrays.stream(secret, 0, settled).allMatch(s -> Long.bitCount(s ^ word) == 32)) {
                settled++;
            }
        }
        return secret;
    }

    private static long mumWithoutCarries(long a, long b) {
        long aHigh = a >>> 32, aLow = a & 0xffffffffL, bHigh = b >>> 32, bLow = b & 0xffffffffL;
        return aHigh * bHigh ^ aLow * bLow ^ Long.rotateLeft(aHigh * bLow ^ aLow * bHigh, 32);
    }

    /** The high half XOR the low half of the unsigned product. */
    static long mum(long a, long b) {
        return Math.multiplyHigh(a, b) + (a >> 63 & b) + (b >> 63 & a) ^ a * b;
    }

    /** Maps a hash onto 0 to {@code n - 1}. */
    static long scale(long hash, long n) {
        return Math.multiplyHigh(hash, n) + (hash >> 63 & n);
    }

    static long next(long hash) {
        return hash * NEXT + 1;
    }

    long fingerprint() {
        return hash("bloomline fingerprint ".repeat(4).getBytes(US_ASCII), 0);
    }

    long hashInteger(long low, long high) {
        return mum(s1 ^ 8, mum(Long.rotateLeft(low, 32) ^ s1, low ^ high ^ start));
    }

    long hashQuickly(long low, long sign) {
        return mum(low ^ start ^ sign & s1, 0x9e3779b97f4a7c15L) * 0xbf58476d1ce4e5b9L;
    }

    long hash(byte[] bytes, long tag) {
        return hash(bytes, bytes.length, tag);
    }

    /** The hash of the first {@code n} bytes. */
    long hash(byte[] bytes, int n, long tag) {
        long x = start ^ tag, a = 0, b = 0;
        if (n > 16) {
            x = absorb(x, bytes, n);
            a = u64(bytes, n - 16);
            b = u64(bytes, n - 8);
        } else if (n >= 4) {
            int step = n / 8 * 4;
            a = u32(bytes, 0) << 32 | u32(bytes, step);
            b = u32(bytes, n - 4) << 32 | u32(bytes, n - 4 - step);
        } else if (n > 0) {
            a = (bytes[0] & 255) << 16 | (bytes[n / 2] & 255) << 8 | bytes[n - 1] & 255;
        }
        return mum(s1 ^ n, mum(a ^ s1, b ^ x));
    }

    /** Mixes in each 16 bytes that have more after them, in three chains while there are 48. */
    private long absorb(long x, byte[] bytes, int n) {
        int at = 0;
        long y = x, z = x;
        for (; n - at > 48; at += 48) {
            x = mix(x, bytes, at, s1);
            y = mix(y, bytes, at + 16, s2);
            z = mix(z, bytes, at + 32, s3);
        }
        x ^= y ^ z;
        x = n - at > 16 ? mix(x, bytes, at, s1) : x;
        return n - at > 32 ? mix(x, bytes, at + 16, s1) : x;
    }

    private static long mix(long state, byte[] bytes, int at, long salt) {
        return mum(u64(bytes, at) ^ salt, u64(bytes, at + 8) ^ state);
    }

    private static long u64(byte[] bytes, int at) {
        return (long) LONGS.get(bytes, at);
    }

    private static long u32(byte[] bytes, int at) {
        return (int) INTS.get(bytes, at) & 0xffffffffL;
    }
}
