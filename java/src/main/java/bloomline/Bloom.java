package bloomline;

import static bloomline.Logarithm.log1p;
import static java.lang.StrictMath.expm1;

import java.util.function.IntToDoubleFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/**
 * The shapes in which a key sets k bits of one block. Their models repeat the Rust library's arithmetic operation
 * by operation, to the last bit, since only filters of the very same size merge.
 */
abstract class Bloom extends Shape {
    private Bloom(Kind kind, int layout, long capacity, long blocks, int k) {
        super(kind, layout, capacity, blocks, k);
    }

    static Bloom of(Kind kind, int layout, long capacity, long blocks, int k) {
        return kind == Kind.WORD ? new Word(capacity, blocks, k)
                : layout == 2 ? new Halves(capacity, blocks) : new Rows(capacity, blocks, k);
    }

    static int leastK(int layout) {
        return layout == 2 ? 8 : 1;
    }

    static int mostK(Kind kind, int layout) {
        return kind == Kind.BLOCKED && layout == 1 ? 16 : 8;
    }

    /** Only this form compiles with no branch, which half of all keys would mispredict. */
    private static boolean isNegative(long value) {
        return (int) (value >>> 63) != 0;
    }

    abstract void add(Bits bits, long hash);

    /** The expected rate with so many keys, if no two had the same hash. */
    abstract double rate(double keys);

    /** The chance that a query of this block finds its bits set. */
    abstract double blockRate(Bits bits, long block);

    /** There are only so many masks, so a query now and then has that of a key. */
    abstract double equalMaskRate(double keys);

    /** The expected rate at capacity. */
    double fpp() {
        return Math.min(rate(capacity) + equalHashRate(capacity), 1);
    }

    @Override
    long[] description() {
        return new long[] {0, 0, 0, 0, 0, 1, capacity, blocks, k};
    }

    @Override
    long touch(Bits bits, long[] hashes) {
        long read = 0;
        for (long hash : hashes) {
            long block = Hasher.scale(hash, blocks);
            read += bits.word(block, 0) + bits.word(block, 7);
        }
        return read;
    }

    @Override
    boolean isEmpty(Bits bits) {
        return LongStream.range(0, words()).allMatch(index -> bits.word(index) == 0);
    }

    @Override
    double estimatedKeys(Bits bits) {
        return keysIn(bits::word);
    }

    private double keysIn(LongUnaryOperator word) {
        double cells = 512 * blocks, set = LongStream.range(0, words()).map(word).map(Long::bitCount).sum();
        // A full array would mean endless keys; half a bit less gives the least that is likely.
        return log1p(-Math.min(set, cells - 0.5) / cells) / log1p(-k / cells);
    }

    /** Whether such words hold more keys than {@code most}, by more than the estimate's own error. */
    boolean holdsMoreThan(double most, LongUnaryOperator word) {
        double cells = 512 * blocks, hits = k * most / cells, error = Math.sqrt(cells * (expm1(hits) - hits)) / k;
        return keysIn(word) > most * 1.01 + Math.min(5 * error, 2 * Math.sqrt(most));
    }

    @Override
    double rateNow(Bits bits, double keys) {
        // A sample of a million blocks is enough.
        long step = (blocks - 1 >> 20) + 1;
        return LongStream.iterate(0, block -> block < blocks, block -> block + step)
                .mapToDouble(block -> blockRate(bits, block)).average().orElseThrow() + equalMaskRate(keys);
    }

    /** Inclusion and exclusion over a query's bits. {@code hits} is the chance that one key sets any of so many. */
    double chanceOfAllSet(double keys, IntToDoubleFunction hits) {
        double sum = 0, ways = 1;
        for (int bits = 1; bits <= k; bits++) {
            ways = -ways * (k + 1 - bits) / bits;
            sum += ways * expm1(keys * log1p(-hits.applyAsDouble(bits)));
        }
        return Math.max(sum, 0);
    }

    /** The blocked filter's layout 1: a bit in each of k of the block's 16 lanes. */
    static final class Rows extends Bloom {
        private static final long[] ORDERS = {
            0x1aef38d540c6297bL, 0x05491c7d32f8ae6bL, 0x68c5bae7df194023L, 0xe1976dc84fb30a25L,
            0xef08a9327b4d65c1L, 0xf9ecb78d423a0651L, 0xe74cad9280163fb5L, 0x4b57f1de3a8c9620L,
            0x12cbe7f03a86594dL, 0x0c9548b2e31afd76L, 0x9f8e2b146ca5730dL, 0xc945b6308a2d1ef7L,
            0x7593ebf2864cd1a0L, 0x7b91862e0435acdfL, 0xc130a98b7de2456fL, 0xf72a416c5bd8930eL};
        private static final int[] SALTS = {
            0xd59c01bb, 0x8a2ecb2f, 0x6eb13b47, 0x8d6d10c5, 0xa28a49db, 0x45a9d243, 0x80f8fcb3, 0x53a30f69,
            0x59f14a29, 0x3175dd9f, 0xf1c031e5, 0x2c286105, 0x4baf75cd, 0x41c69bab, 0x3c62c303, 0x7eaca6d5};

        Rows(long capacity, long blocks, int k) {
            super(Kind.BLOCKED, 1, capacity, blocks, k);
        }

        /** The place in its block of one of a key's bits. */
        private static int bit(int hash, int index) {
            int lane = (int) (ORDERS[hash >> 5 & 15] >>> 60 - 4 * index) - hash & 15;
            return 32 * lane + (hash * SALTS[lane] >>> 27);
        }

        @Override
        boolean contains(Bits bits, long hash) {
            long block = Hasher.scale(hash, blocks), all = 1;
            for (int index = 0; index < k; index++) {
                int bit = bit((int) hash, index);
                all &= bits.word(block, bit >> 6) >>> bit;
            }
            return (int) all != 0;
        }

        @Override
        void add(Bits bits, long hash) {
            long first = 8 * Hasher.scale(hash, blocks);
            for (int index = 0; index < k; index++) {
                int bit = bit((int) hash, index);
                bits.set(first + (bit >> 6), 1L << bit);
            }
        }

        @Override
        double rate(double keys) {
            return chanceOfAllSet(keys, bits -> hitChance(bits) / blocks) + equalMaskRate(keys);
        }

        /** The chance that a key in the block sets any of so many given bits, each in a lane of its own. */
        private double hitChance(int bits) {
            double setsAll = 1, setsAny = 0, ways = 1;
            for (int taken = 0; taken < bits; taken++) {
                ways = -ways * (bits - taken) / (taken + 1);
                setsAll *= (double) (k - taken) / ((16 - taken) * 32);
                setsAny -= ways * setsAll;
            }
            return setsAny;
        }

        /** The mean, over every choice of k lanes, of the product of their shares that are set. */
        @Override
        double blockRate(Bits bits, long block) {
            double[] products = new double[k + 1];
            double choices = products[0] = 1;
            for (int lane = 0; lane < 16; lane++) {
                double fill = Integer.bitCount(bits.lane(16 * block + lane)) / 32.0;
                for (int chosen = k; chosen > 0; chosen--) products[chosen] += products[chosen - 1] * fill;
                if (lane < k) choices = choices * (16 - lane) / (lane + 1);
            }
            return products[k] / choices;
        }

        @Override
        double equalMaskRate(double keys) {
            return keys / blocks / 0xffffffffL;
        }
    }

    /** The blocked filter's layout 2: each of eight bytes picks a bit, in one lane of either half of the block. */
    static final class Halves extends Bloom {
        Halves(long capacity, long blocks) {
            super(Kind.BLOCKED, 2, capacity, blocks, 8);
        }

        @Override
        boolean contains(Bits bits, long hash) {
            long block = Hasher.scale(hash, blocks), picks = hash * Hasher.NEXT;
            // Each pick becomes the depth of its bit below the top of its two lanes, side by side.
            long depths = picks & 0x1f1f1f1f1f1f1f1fL | picks >>> 2 & 0x2020202020202020L;
            // With the two ends read first, the other words need no bounds check.
            long first = bits.word(block, 0), last = bits.word(block, 7);
            int low = (int) depths, high = (int) (depths >>> 32);
            return isNegative(findPair(first, bits.word(block, 4), low)
                    & findPair(bits.word(block, 3), last, high >>> 16)
                    & findPair(bits.word(block, 1), bits.word(block, 5), low >>> 16)
                    & findPair(bits.word(block, 2), bits.word(block, 6), high));
        }

        /** Negative if two picks are set, in these words of the block's first and second half. */
        private static long findPair(long first, long second, int depths) {
            long swap = (first ^ second >>> 32) & 0xffffffffL;
            return (second ^ swap << 32) << depths & (first ^ swap) << (depths >>> 8);
        }

        @Override
        void add(Bits bits, long hash) {
            long first = 8 * Hasher.scale(hash, blocks), picks = hash * Hasher.NEXT;
            for (int index = 0; index < 8; index++, picks >>>= 8) {
                long lane = index + (picks >>> 4 & 8);
                bits.set(first + (lane >> 1), 1L << 32 * lane + (~picks & 31));
            }
        }

        @Override
        double rate(double keys) {
            return chanceOfAllSet(keys, bits -> -expm1(bits * log1p(-1.0 / 64)) / blocks);
        }

        @Override
        double blockRate(Bits bits, long block) {
            double rate = 1;
            for (long lane = 16 * block; lane < 16 * block + 8; lane++) {
                rate *= (Integer.bitCount(bits.lane(lane)) + Integer.bitCount(bits.lane(lane + 8))) / 64.0;
            }
            return rate;
        }

        @Override
        double equalMaskRate(double keys) {
            return 0;
        }
    }

    /** The word filter: one of 512 masks of k bits, rotated, in one word. */
    static final class Word extends Bloom {
        private static final long[] MASKS = new long[8 * 512];

        static {
            long random = 0;
            for (int at = 0; at < MASKS.length; at++) {
                while (Long.bitCount(MASKS[at]) <= at / 512) MASKS[at] |= 1L << ((random = Hasher.next(random)) >>> 58);
            }
        }

        Word(long capacity, long blocks, int k) {
            super(Kind.WORD, 1, capacity, blocks, k);
        }

        private long mask(long hash) {
            return Long.rotateRight(MASKS[512 * (k - 1) + ((int) hash >>> 23)], (int) hash);
        }

        @Override
        boolean contains(Bits bits, long hash) {
            long missing = mask(hash) & ~bits.word(Hasher.scale(hash, words()));
            return isNegative(missing - 1 & ~missing);
        }

        @Override
        void add(Bits bits, long hash) {
            bits.set(Hasher.scale(hash, words()), mask(hash));
        }

        @Override
        double rate(double keys) {
            return chanceOfAllSet(keys, bits -> (1 - chanceWithin(64 - bits)) / words()) + equalMaskRate(keys);
        }

        /** The chance that k of a word's bits, drawn at random, are all among so many. */
        private double chanceWithin(int bits) {
            double chance = 1;
            for (int drawn = 0; drawn < k; drawn++) chance *= (double) Math.max(bits - drawn, 0) / (64 - drawn);
            return chance;
        }

        @Override
        double blockRate(Bits bits, long block) {
            double sum = 0;
            for (int word = 0; word < 8; word++) sum += chanceWithin(Long.bitCount(bits.word(block, word)));
            return sum / 8;
        }

        @Override
        double equalMaskRate(double keys) {
            // Past 2^32 words, the bits that pick a word overlap those that pick its mask.
            return keys / words() / (512 / Math.max((double) words() / 0xffffffffL, 1)) / 64;
        }
    }
}
