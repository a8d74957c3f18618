package bloomline;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;

/**
 * Trimming, case folding and normalization by the Rust library's tables, as the JDK's change from release to release.
 * An instance is the working memory for one text at a time.
 */
final class Unicode {
    private record Traits(boolean isSpace, int combiningClass, int[] folded, int[] decomposed) {}

    private static final Traits PLAIN = new Traits(false, 0, null, null);
    /** A byte that is not UTF-8 is held as this plus its value. */
    private static final int STRAY = 0x110000;
    private static final int[] LEAST_OF_LENGTH = {0, 0, 0x80, 0x800, 0x10000};
    private static final int SYLLABLE = 0xac00, SYLLABLES = 11172, VOWELS = 21, FINALS = 28;
    /** By a character's high bits, and then its low eight. */
    private static final Traits[][] PAGES = new Traits[(STRAY >> 8) + 1][];

    static {
        // crates/bloomline/examples/java_unicode.rs writes it.
        try (DataInputStream in = new DataInputStream(Unicode.class.getResourceAsStream("unicode.bin"))) {
            for (int first; (first = in.read()) >= 0;) {
                int page = first << 16 | in.readUnsignedShort();
                if (PAGES[page] == null) Arrays.fill(PAGES[page] = new Traits[256], PLAIN);
                PAGES[page][in.read()] = new Traits(in.readBoolean(), in.read(), readForm(in), readForm(in));
            }
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    /** Longs, which leave room for what sorting needs. */
    private long[] codes = new long[16], spare = new long[16];
    private int count;

    private static int[] readForm(DataInputStream in) throws IOException {
        return new String(in.readNBytes(in.read()), UTF_8).codePoints().toArray();
    }

    private static Traits traits(long code) {
        Traits[] page = PAGES[(int) code >> 8];
        return page == null ? PLAIN : page[(int) code & 255];
    }

    /** Takes in the key as the settings rewrite it, and gives the most bytes that it can encode to. */
    int rewrite(byte[] key, int settings) {
        boolean isUtf8 = decode(key), normalizes = (settings & Keys.NORMALIZE) != 0;
        if ((settings & Keys.TRIM) != 0) {
            int from = 0;
            while (count > 0 && isSpace(codes[count - 1], isUtf8)) count--;
            while (from < count && isSpace(codes[from], isUtf8)) from++;
            System.arraycopy(codes, from, codes, 0, count -= from);
        }
        if (normalizes) normalize();
        if ((settings & Keys.IGNORE_CASE) != 0) {
            replaceEach(true);
            if (normalizes) normalize();
        }
        return Math.multiplyExact(count, 4);
    }

    private static boolean isSpace(long code, boolean isUtf8) {
        return isUtf8 ? traits(code).isSpace : Text.isAsciiSpace(code) && code != 0x0b;
    }

    private boolean decode(byte[] key) {
        boolean isUtf8 = true;
        count = 0;
        for (int at = 0; at < key.length;) {
            int length = Integer.numberOfLeadingZeros(~key[at] & 255) - 24, code = key[at] & 127 >> length, read = 1;
            while (read < length && at + read < key.length && (key[at + read] & 0xc0) == 0x80) {
                code = code << 6 | key[at + read++] & 63;
            }
            boolean isValid = length == 0 || length >= 2 && length <= 4 && read == length
                    && code >= LEAST_OF_LENGTH[length] && code < STRAY && (code < 0xd800 || code > 0xdfff);
            push(isValid ? code : STRAY + (key[at] & 255));
            at += isValid ? read : 1;
            isUtf8 &= isValid;
        }
        return isUtf8;
    }

    /** Gives the length. */
    int encode(byte[] bytes) {
        int at = 0;
        for (int index = 0; index < count; index++) {
            int code = (int) codes[index];
            int more = code < 0x80 || code >= STRAY ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
            bytes[at++] = (byte) (more == 0 ? code : 0xff80 >> more | code >> 6 * more);
            while (more-- > 0) bytes[at++] = (byte) (0x80 | code >> 6 * more & 63);
        }
        return at;
    }

    /** Folds or decomposes each character. */
    private void replaceEach(boolean folds) {
        long[] old = codes;
        int oldCount = count;
        codes = spare;
        spare = old;
        count = 0;
        for (int index = 0; index < oldCount; index++) {
            long code = old[index], syllable = code - SYLLABLE;
            int[] form = folds ? traits(code).folded : traits(code).decomposed;
            if (form != null) {
                for (int part : form) push(part);
            } else if (!folds && syllable >= 0 && syllable < SYLLABLES) {
                push(0x1100 + syllable / FINALS / VOWELS);
                push(0x1161 + syllable / FINALS % VOWELS);
                if (syllable % FINALS != 0) push(0x11a7 + syllable % FINALS);
            } else {
                push(code);
            }
        }
    }

    /** Normalization Form D: decomposes, and sorts each run of marks by class and then by place. */
    private void normalize() {
        replaceEach(false);
        for (int from = 0, to; from < count; from = to + 1) {
            for (to = from; to < count && traits(codes[to]).combiningClass != 0; to++) {
                codes[to] |= (long) traits(codes[to]).combiningClass << 52 | (long) to << 21;
            }
            if (to - from > 1) Arrays.sort(codes, from, to);
            for (int at = from; at < to; at++) codes[at] &= (1 << 21) - 1;
        }
    }

    private void push(long code) {
        if (count == codes.length) codes = Arrays.copyOf(codes, Math.multiplyExact(count, 2));
        codes[count++] = code;
    }
}
