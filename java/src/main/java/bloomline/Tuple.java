package bloomline;

import java.util.List;

/** One key made of several. It matches a tuple in Rust or Python, and a row of a table's columns. */
public final class Tuple {
    static final int MOST_PARTS = 12;

    final List<Object> parts;

    private Tuple(List<Object> parts) {
        this.parts = parts;
    }

    /** Makes a key of 2 to 12 keys, in their order. */
    public static Tuple of(Object... parts) {
        if (parts.length < 2 || parts.length > MOST_PARTS) {
            throw new IllegalArgumentException("a tuple has 2 to 12 parts, not " + parts.length);
        }
        return new Tuple(List.of(parts));
    }
}
