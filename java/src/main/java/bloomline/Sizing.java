package bloomline;

/** From a capacity and an fpp to the shape that the Rust library picks for them. */
final class Sizing {
    /** Sizing aims this factor below the rate, to cover what the models leave out. */
    private static final double MARGIN = 1.02;
    /** Layout 2 is faster, so it is taken where it needs at most this many times the memory. */
    private static final double ALLOWANCE = 1.03;
    /** With fewer keys, layout 2 shows the patterns that the quick hash leaves. */
    private static final long FEWEST_QUICK_KEYS = 1000;

    private Sizing() {}

    /** A layout of 0 leaves the choice open. */
    static Bloom size(Kind kind, int layout, long capacity, double fpp, boolean isQuick) {
        if (capacity < 1) throw new IllegalArgumentException("capacity must be at least 1, not " + capacity);
        if (!(fpp > 0 && fpp < 1)) {
            throw new IllegalArgumentException("fpp must be greater than 0 and less than 1, not " + fpp);
        }
        if (kind == Kind.WORD && layout == 2) throw new IllegalArgumentException("a word filter has only layout 1");
        Bloom largest = largest(kind, Math.max(layout, 1), capacity);
        if (promise(largest) > fpp) {
            throw new IllegalArgumentException(largest.blocks == Shape.MOST_BLOCKS
                    ? "capacity must be small enough for the filter to fit in 256 TiB, not " + capacity
                    : "an fpp of " + fpp + " is out of reach: the lowest for this kind is " + promise(largest));
        }
        Bloom shape = smallest(largest, fpp);
        if (kind == Kind.WORD || layout != 0 || isQuick && capacity < FEWEST_QUICK_KEYS) return shape;
        Bloom halves = smallest(largest(kind, 2, capacity), fpp);
        return promise(halves) <= fpp && halves.blocks <= shape.blocks * ALLOWANCE ? halves : shape;
    }

    /** Beyond this size, another kind is the better answer. */
    private static Bloom largest(Kind kind, int layout, long capacity) {
        long fewestKeysPerBlock = kind == Kind.WORD ? 18 : 1;
        return withBestK(kind, layout, capacity, Math.min((capacity - 1) / fewestKeysPerBlock + 1, Shape.MOST_BLOCKS));
    }

    private static Bloom smallest(Bloom enough, double fpp) {
        for (long tooFew = 0; enough.blocks - tooFew > 1;) {
            Bloom middle = withBestK(enough.kind, enough.layout, enough.capacity, (tooFew + enough.blocks) / 2);
            if (promise(middle) <= fpp) enough = middle;
            else tooFew = middle.blocks;
        }
        return enough;
    }

    /** The rate falls with k and then rises. */
    private static Bloom withBestK(Kind kind, int layout, long capacity, long blocks) {
        Bloom best = Bloom.of(kind, layout, capacity, blocks, Bloom.leastK(layout));
        while (best.k < Bloom.mostK(kind, layout)) {
            Bloom next = Bloom.of(kind, layout, capacity, blocks, best.k + 1);
            if (next.fpp() >= best.fpp()) break;
            best = next;
        }
        return best;
    }

    /** The margin fades as the rate nears 1, which it must not pass. */
    static double promise(Bloom shape) {
        double rate = shape.fpp();
        return rate * (MARGIN + (1 - MARGIN) * rate);
    }
}
