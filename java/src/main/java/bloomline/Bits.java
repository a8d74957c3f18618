package bloomline;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/** A filter's 64-bit words: on the heap, where threads may set them, or in a mapped file. */
final class Bits {
    /** G1 starts a large array on a cache line. After its header and so many words, each block is one line. */
    private static final int PADDING = 6;
    static final long MOST_ON_HEAP = Integer.MAX_VALUE - 2 * 8 - PADDING;
    /** One mapping ends at 2 GiB, so a file takes one for each GiB. */
    private static final int SEGMENT_SHIFT = 27, SEGMENT_WORDS = 1 << SEGMENT_SHIFT;
    private static final VarHandle WORDS = MethodHandles.arrayElementVarHandle(long[].class);

    private final long[] heap;
    private final ByteBuffer[] segments;

    private Bits(long[] heap, ByteBuffer[] segments) {
        this.heap = heap;
        this.segments = segments;
    }

    static Bits zeros(long words) {
        if (words > MOST_ON_HEAP) {
            throw new IllegalArgumentException("a filter on the heap must be under 16 GiB, not " + 8 * words + " bytes");
        }
        return new Bits(new long[PADDING + (int) words], null);
    }

    static Bits map(FileChannel file, long offset, long words) throws IOException {
        ByteBuffer[] segments = new ByteBuffer[(int) ((words - 1) / SEGMENT_WORDS + 1)];
        for (int index = 0; index < segments.length; index++) {
            long first = (long) index * SEGMENT_WORDS, size = 8 * Math.min(SEGMENT_WORDS, words - first);
            segments[index] = file.map(FileChannel.MapMode.READ_ONLY, offset + 8 * first, size).order(LITTLE_ENDIAN);
        }
        return new Bits(null, segments);
    }

    boolean isMapped() {
        return heap == null;
    }

    Bits grownTo(long words) {
        return new Bits(Arrays.copyOf(heap, PADDING + (int) words), null);
    }

    /** Only for bits that no other thread has yet. */
    void put(long first, LongBuffer words) {
        words.get(heap, PADDING + (int) first, words.remaining());
    }

    /** A plain read will do, as bits are only ever set, and {@link Filter} starts each lookup with a volatile one. */
    long word(long index) {
        return heap != null ? heap[PADDING + (int) index]
                : segments[(int) (index >>> SEGMENT_SHIFT)].getLong(8 * ((int) index & SEGMENT_WORDS - 1));
    }

    /** Counted in ints, a block's words share their bounds checks. */
    long word(long block, int index) {
        return heap != null ? heap[8 * (int) block + (PADDING + index)] : word(8 * block + index);
    }

    /** The 32 bits at that index, counted in such lanes. */
    int lane(long index) {
        return (int) (word(index >>> 1) >>> 32 * index);
    }

    void set(long index, long mask) {
        int at = PADDING + (int) index;
        // The read spares bits that are set already the locked instruction.
        for (long old = (long) WORDS.getVolatile(heap, at); (old & mask) != mask;) {
            if (WORDS.weakCompareAndSet(heap, at, old, old | mask)) return;
            old = (long) WORDS.getVolatile(heap, at);
        }
    }
}
