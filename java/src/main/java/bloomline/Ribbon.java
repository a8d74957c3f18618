package bloomline;

import java.util.Arrays;

/** The static filter. Each key is an equation over 64 neighbouring slots of a layer, or is bumped to the next. */
final class Ribbon extends Shape {
    private static final int[] THRESHOLDS = {128, 32, 16, 0};
    private static final int MOST_LAYERS = 3, FIRST_PLANE_COLUMNS = 8;

    /** Where a layer's parts start, counted in 32-bit lanes from the start of the bits. */
    private static final class Layer {
        final long groups, narrow, narrowSection, wideSection, thresholds, blocks;

        Layer(long firstBlock, long groups, long narrow, int k) {
            this.groups = groups;
            this.narrow = narrow;
            narrowSection = 16 * firstBlock;
            wideSection = narrowSection + (narrow == 0 ? 0 : narrow + 2) * (k - 1);
            thresholds = wideSection + (groups + 2 - narrow) * k;
            blocks = (4 * (thresholds - narrowSection) + Math.max((groups + 15) / 16, 32) + 63) / 64;
        }
    }

    private final long[] description;
    private final Layer[] layers;
    /** The hashes that the last layer bumps, which end the bits. */
    private final long listed;

    private Ribbon(long[] description, Layer[] layers, long listed, long blocks) {
        super(Kind.STATIC, 1, description[6], blocks, (int) description[8]);
        this.description = description;
        this.layers = layers;
        this.listed = listed;
    }

    /** The shape that a header describes, or null if its arrays do not fit its layers. */
    static Ribbon of(long[] description) {
        long keys = description[0], arrays = description[5], blocks = 0, listed = 0;
        int count = MOST_LAYERS;
        while (count > 1 && description[1 + count] == 0) count--;
        if (arrays != count && arrays != count + 1) return null;
        Layer[] layers = new Layer[count];
        for (int index = 0; index < arrays; index++) {
            int at = 6 + 3 * index;
            long[] expected = {keys == 0 ? 1 : keys, 0, description[8]};
            if (index < count) {
                long groups = description[2 + index], narrow = index == 0 ? description[1] : 0;
                if (narrow < 0 || narrow >= groups || groups > MOST_BLOCKS << 10) return null;
                layers[index] = new Layer(blocks, groups, narrow, (int) description[8]);
                expected[1] = layers[index].blocks;
            } else {
                expected[0] = listed = description[at];
                expected[1] = (listed - 1 >>> 3) + 1;
            }
            if (!Arrays.equals(description, at, at + 3, expected, 0, 3)) return null;
            blocks += expected[1];
        }
        return new Ribbon(description, layers, listed, blocks);
    }

    @Override
    long[] description() {
        return description;
    }

    @Override
    boolean contains(Bits bits, long hash) {
        for (Layer layer : layers) {
            hash = Hasher.next(hash);
            long start = Hasher.scale(hash, 32 * layer.groups), bucket = start >> 7;
            int code = bits.lane(layer.thresholds + (bucket >> 4)) >>> 2 * bucket & 3;
            if ((start & 127) >= THRESHOLDS[code]) return solves(bits, layer, start, hash);
        }
        return isListed(bits, Hasher.next(hash));
    }

    private boolean solves(Bits bits, Layer layer, long start, long hash) {
        long group = start >> 5, plane = layer.narrowSection, groups = layer.narrow + 2;
        int columns = k - 1;
        if (group >= layer.narrow) {
            group -= layer.narrow;
            plane = layer.wideSection;
            groups = layer.groups + 2 - layer.narrow;
            columns = k;
        }
        long picks = Hasher.mum(hash, 0xa0761d6478bd642fL) | 1, fingerprint = Hasher.mum(hash, 0xe7037ed1a0b428dbL);
        int first = Math.min(columns, FIRST_PLANE_COLUMNS), second = columns - first, offset = (int) start & 31;
        return matches(bits, plane + group * first, first, picks, offset, fingerprint)
                && matches(bits, plane + groups * first + group * second, second, picks, offset, fingerprint >>> first);
    }

    /** Checks the columns of one plane. The key's slots lie in three groups, from {@code offset} in the first. */
    private static boolean matches(Bits bits, long lane, int columns, long picks, int offset, long fingerprint) {
        int low = (int) picks << offset, middle = (int) (picks >>> 32 - offset);
        int high = (int) (picks >>> 32 >>> 32 - offset), wrong = 0;
        for (int column = 0; column < columns; column++, lane++, fingerprint >>>= 1) {
            int picked = bits.lane(lane) & low ^ bits.lane(lane + columns) & middle ^ bits.lane(lane + 2 * columns) & high;
            wrong |= Integer.bitCount(picked) ^ (int) fingerprint;
        }
        return (wrong & 1) == 0;
    }

    private boolean isListed(Bits bits, long hash) {
        for (long from = words() - (listed + 7 & -8), to = from + listed; from < to;) {
            long middle = from + to >>> 1;
            int order = Long.compareUnsigned(bits.word(middle), hash);
            if (order == 0) return true;
            if (order < 0) from = middle + 1;
            else to = middle;
        }
        return false;
    }

    @Override
    boolean isEmpty(Bits bits) {
        return description[0] == 0;
    }

    @Override
    double estimatedKeys(Bits bits) {
        return unsigned(description[0]);
    }

    @Override
    double rateNow(Bits bits, double keys) {
        return keys == 0 ? 0 : Math.scalb(1 + (double) layers[0].narrow / layers[0].groups, -k);
    }
}
