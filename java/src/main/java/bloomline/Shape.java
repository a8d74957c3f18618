package bloomline;

/** A filter's dimensions, and where in its bits they put a hash. */
abstract class Shape {
    static final long MOST_BLOCKS = 1L << 42;

    final Kind kind;
    final int layout, k;
    /** The capacity is unsigned. The blocks are those of all arrays. */
    final long capacity, blocks;

    Shape(Kind kind, int layout, long capacity, long blocks, int k) {
        this.kind = kind;
        this.layout = layout;
        this.capacity = capacity;
        this.blocks = blocks;
        this.k = k;
    }

    long words() {
        return 8 * blocks;
    }

    /** The header's words from the state on: five of state, the number of arrays, and three for each array. */
    abstract long[] description();

    abstract boolean contains(Bits bits, long hash);

    /** Stands in for a prefetch. It reads where lookups of these hashes will, and the caller must keep the result. */
    long touch(Bits bits, long[] hashes) {
        return 0;
    }

    abstract boolean isEmpty(Bits bits);

    abstract double estimatedKeys(Bits bits);

    /** The chance that an absent key passes now, if none of the {@code keys} has its very hash. */
    abstract double rateNow(Bits bits, double keys);

    /** The chance that an absent key has the very hash of one of so many others. */
    static double equalHashRate(double keys) {
        return keys / 0x1p64;
    }

    static double unsigned(long value) {
        return value < 0 ? value + 0x1p64 : value;
    }
}
