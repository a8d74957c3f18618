package bloomline;

import java.io.IOException;
import java.io.InputStream;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.Objects;

/**
 * A set that may say "present" for an absent key, at the rate that you choose, and never says "absent" for a key
 * that was added. Threads may add and ask at once.
 *
 * <pre>{@code
 * Filter seen = Filter.create(10_000_000, 0.01);
 * seen.add("https://example.org/");
 * seen.save(Path.of("seen.bloom"));
 * }</pre>
 *
 * <p>A key is an integer, a {@code BigDecimal}, a {@code String} or {@code char}, a {@code byte[]}, a boolean, a
 * {@code UUID}, an {@code InetAddress}, a {@code LocalDate}, {@code LocalDateTime}, {@code Instant},
 * {@code OffsetDateTime} or {@code ZonedDateTime}, or a {@link Tuple} of those. Numbers match by value, and text
 * matches its UTF-8 bytes.
 *
 * <p>A key that cannot be encoded exactly, or could never match those that the filter holds, gives an
 * {@link IllegalArgumentException}. Changing a static or a mapped filter gives an
 * {@link UnsupportedOperationException}. A call that is refused changes nothing.
 */
@SuppressWarnings("serial") // Its fields are never serialized: see writeReplace.
public final class Filter implements Serializable {
    private static final long serialVersionUID = 1;
    /** Enough keys to overlap their cache misses. */
    private static final int BATCH = 64;
    private static final int CACHED_BYTES = 1 << 20;

    final Shape shape;
    final Keys keys;
    private final Bits bits;
    /** The record of its keys' sorts. It changes only under the lock, and before the bits do. */
    private volatile long sorts;
    /** Whether any thread has begun to add, which the bits may not show yet. */
    private volatile boolean isFilling;

    Filter(Shape shape, Keys keys, long sorts, Bits bits) {
        this.shape = shape;
        this.keys = keys;
        this.sorts = sorts;
        this.bits = bits;
    }

    /** An empty blocked filter for {@code capacity} distinct keys, at a false-positive probability of {@code fpp}. */
    public static Filter create(long capacity, double fpp) {
        return builder(capacity).fpp(fpp).build();
    }

    /** Starts to describe a filter for {@code capacity} distinct keys. */
    public static Builder builder(long capacity) {
        return new Builder(capacity);
    }

    /** Reads a file of under 16 GiB onto the heap, and checks all of it. It keeps its seed and key settings. */
    public static Filter load(Path path) throws IOException {
        return Format.load(path);
    }

    /**
     * Checks all of a file of any size, and maps it for lookups. It takes no heap, and processes share its pages.
     * Replace a mapped file only by a rename, as {@link #save} does: writing into it changes the answers.
     */
    public static Filter map(Path path) throws IOException {
        return Format.map(path, true);
    }

    /** As {@link #map}, but at once, since it checks only the header and the size. Damaged bits give wrong answers. */
    public static Filter mapUnverified(Path path) throws IOException {
        return Format.map(path, false);
    }

    /** Reads and checks one filter, and leaves the stream just after it. */
    public static Filter readFrom(InputStream in) throws IOException {
        return Format.read(in, Format.UNKNOWN_SIZE);
    }

    /** Adds an integer. */
    public void add(long key) {
        insert(keys.hash(key), Sorts.NUMBER);
    }

    /** Adds text. */
    public void add(String key) {
        insert(keys.hash(key), Sorts.TEXT);
    }

    /** Adds a character as text, where Java would otherwise widen it to a number. */
    public void add(char key) {
        add(String.valueOf(key));
    }

    /** Adds bytes. */
    public void add(byte[] key) {
        insert(keys.hash(key), Sorts.BYTES);
    }

    /** Adds a key of any of the types above. */
    public void add(Object key) {
        insert(keys.hashAny(key), Sorts.of(key));
    }

    /** Whether this integer may have been added. */
    public boolean contains(long key) {
        check(Sorts.NUMBER, null);
        return probe(keys.hash(key));
    }

    /** Whether this text may have been added. */
    public boolean contains(String key) {
        check(Sorts.TEXT, key);
        return probe(keys.hash(key));
    }

    /** Whether this character may have been added, as text. */
    public boolean contains(char key) {
        return contains(String.valueOf(key));
    }

    /** Whether these bytes may have been added. */
    public boolean contains(byte[] key) {
        check(Sorts.BYTES, null);
        return probe(keys.hash(key));
    }

    /** Whether this key, of any of the types above, may have been added. */
    public boolean contains(Object key) {
        long hash = keys.hashAny(key);
        check(Sorts.of(key), key);
        return probe(hash);
    }

    /** The answer for each of these integers. On a large filter it is faster than a loop. */
    public boolean[] containsMany(long[] many) {
        check(Sorts.NUMBER, null);
        boolean[] answers = new boolean[many.length];
        boolean isLarge = sizeInBytes() > CACHED_BYTES;
        long[] hashes = new long[Math.min(BATCH, many.length)], kept = new long[1];
        for (int first = 0, count; first < many.length; first += count) {
            count = Math.min(BATCH, many.length - first);
            for (int at = 0; at < count; at++) hashes[at] = keys.hash(many[first + at]);
            if (isLarge) kept[0] = shape.touch(bits, hashes);
            for (int at = 0; at < count; at++) answers[first + at] = probe(hashes[at]);
        }
        return answers;
    }

    private boolean probe(long hash) {
        // In a program that uses several kinds, a virtual call would cost a word filter much of its speed.
        return shape instanceof Bloom.Word word ? word.contains(bits, hash) : shape.contains(bits, hash);
    }

    private void check(long given, Object key) {
        long record = sorts;
        if (!Sorts.covers(record, given)) Sorts.check(record, given, keys.type, key);
    }

    private void insert(long hash, long given) {
        long record = sorts;
        if (!isFilling || !Sorts.covers(record, given) && Sorts.withKey(record, given) != record) admit(given);
        ((Bloom) shape).add(bits, hash);
    }

    private synchronized void admit(long given) {
        writableShape();
        sorts = Sorts.withKey(sorts, given);
        isFilling = true;
    }

    private Bloom writableShape() {
        if (shape instanceof Bloom bloom && !bits.isMapped()) return bloom;
        throw new UnsupportedOperationException(shape.kind == Kind.STATIC
                ? "a static filter cannot change: build it again" : "a mapped filter is read-only: load or copy it");
    }

    /**
     * Adds every key of {@code other}. Give both the capacity that their union needs.
     *
     * @throws IllegalArgumentException if they differ in kind, layout, size, k, seed or key settings, or if the union
     *     would break the rate
     */
    public synchronized void union(Filter other) {
        Bloom ours = writableShape();
        Shape theirs = other.shape;
        requireAlike("kind", Format.name(ours.kind), Format.name(theirs.kind));
        requireAlike("key type", keys.type, other.keys.type);
        requireAlike("key settings", keys.flags(), other.keys.flags());
        requireAlike("layout", ours.layout, theirs.layout);
        requireAlike("size", sizeInBytes(), other.sizeInBytes());
        requireAlike("k", ours.k, theirs.k);
        // A seed may be a secret, so the message leaves it out.
        if (keys.hasher.fingerprint() != other.keys.hasher.fingerprint()) {
            throw new IllegalArgumentException("the filters differ in " + (seed() == other.seed() ? "hash" : "seed"));
        }
        long united = Sorts.united(sorts, isEmpty(), other.sorts, other.isEmpty());
        double capacity = Math.max(Shape.unsigned(ours.capacity), Shape.unsigned(theirs.capacity));
        if (ours.holdsMoreThan(capacity, index -> bits.word(index) | other.bits.word(index))) {
            throw new IllegalArgumentException("the merged filter would not keep its rate, with more keys than its "
                    + "capacity of " + (long) capacity + ": build each filter with the capacity of the whole union");
        }
        sorts = united;
        for (long index = 0; index < ours.words(); index++) bits.set(index, other.bits.word(index));
    }

    private static void requireAlike(String property, Object ours, Object theirs) {
        if (!ours.equals(theirs)) {
            throw new IllegalArgumentException("the filters differ in " + property + ": " + ours + " against " + theirs);
        }
    }

    /** A filter on the heap with the same keys, which changes on its own. */
    public Filter copy() {
        Filter copy = new Filter(shape, keys, sorts, Bits.zeros(shape.words()));
        for (long index = 0; index < shape.words(); index++) copy.bits.set(index, bits.word(index));
        return copy;
    }

    /**
     * Writes the filter atomically: after a failure or a crash, the path holds the old file or the new one, whole.
     * The file has every key that was added before the call. A symbolic link is followed. A file that is replaced
     * keeps its permissions, and a new one is for its owner alone if the seed is not 0.
     *
     * @throws IOException also rather than replace a file that is not a filter, or put an empty filter in the place of
     *     one that has keys
     */
    public void save(Path path) throws IOException {
        Saving.save(this, path, seed() != 0);
    }

    /** Writes the bytes of its file, and leaves the stream open. */
    public void writeTo(OutputStream out) throws IOException {
        Format.write(shape, keys, sorts, bits, out);
    }

    /** About how many distinct keys it holds. This reads all its bits. */
    public long estimatedKeys() {
        return Math.round(shape.estimatedKeys(bits));
    }

    /** The false-positive probability that it has now. This reads all its bits. */
    public double currentFpp() {
        double held = shape.estimatedKeys(bits);
        return Math.min(shape.rateNow(bits, held) + Shape.equalHashRate(held), 1);
    }

    /** Its kind. */
    public Kind kind() {
        return shape.kind;
    }

    /** The distinct keys that it is sized for. */
    public long capacity() {
        return shape.capacity < 0 ? Long.MAX_VALUE : shape.capacity;
    }

    /** The memory that its bits take. */
    public long sizeInBytes() {
        return 8 * shape.words();
    }

    private long seed() {
        return keys.hasher.seed;
    }

    boolean isEmpty() {
        return !isFilling && shape.isEmpty(bits);
    }

    private Object writeReplace() {
        return new Serialized(this);
    }

    private void readObject(ObjectInputStream in) throws InvalidObjectException {
        throw new InvalidObjectException("a filter is serialized as its file");
    }

    /** A filter travels as the bytes of its file, so it is checked on arrival, by this release or a later one. */
    private static final class Serialized implements Serializable {
        private static final long serialVersionUID = 1;

        private transient Filter filter;

        Serialized(Filter filter) {
            this.filter = filter;
        }

        private void writeObject(ObjectOutputStream out) throws IOException {
            out.defaultWriteObject();
            filter.writeTo(out);
        }

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            filter = readFrom(in);
        }

        private Object readResolve() {
            return filter;
        }
    }

    /** Collects a filter's parameters. The same ones give the same filter as in Rust, Python and the command. */
    public static final class Builder {
        private final long capacity;
        private double fpp = 0.01;
        private Kind kind = Kind.BLOCKED;
        private int layout, settings;
        private long seed;

        private Builder(long capacity) {
            this.capacity = capacity;
        }

        /** Sets the false-positive probability at capacity. The default is 0.01. */
        public Builder fpp(double fpp) {
            this.fpp = fpp;
            return this;
        }

        /** Makes it a blocked filter, which is the default, or a word filter. */
        public Builder kind(Kind kind) {
            if (Objects.requireNonNull(kind) == Kind.STATIC) {
                throw new IllegalArgumentException("Java cannot build a static filter: use the command, Rust or Python");
            }
            this.kind = kind;
            return this;
        }

        /** Fixes a blocked filter's layout as 1 or 2, to merge with one that has it. The default depends on the fpp. */
        public Builder layout(int layout) {
            if (layout != 1 && layout != 2) throw new IllegalArgumentException("layout must be 1 or 2, not " + layout);
            this.layout = layout;
            return this;
        }

        /** Seeds the hash. The default is 0. Take one from {@code SecureRandom} if an adversary may choose keys. */
        public Builder seed(long seed) {
            this.seed = seed;
            return this;
        }

        /** Declares what the keys are, so that a value and its text are the same key. */
        public Builder keyType(KeyType type) {
            settings = settings & ~Keys.KEY_TYPE | type.ordinal();
            return this;
        }

        /** Makes text that differs only in letter case the same key. */
        public Builder ignoreCase() {
            return with(Keys.IGNORE_CASE);
        }

        /** Drops the white space around text. */
        public Builder trim() {
            return with(Keys.TRIM);
        }

        /** Makes canonically equivalent Unicode the same key. */
        public Builder normalize() {
            return with(Keys.NORMALIZE);
        }

        /** Gives integers a cheaper hash. Do not use it where an adversary may choose keys. */
        public Builder quickIntegers() {
            return with(Keys.QUICK);
        }

        private Builder with(int setting) {
            settings |= setting;
            return this;
        }

        /**
         * Creates the filter, empty.
         *
         * @throws IllegalArgumentException if an argument is out of range, or the filter would take 16 GiB or more
         */
        public Filter build() {
            Shape shape = Sizing.size(kind, layout, capacity, fpp, (settings & Keys.QUICK) != 0);
            return new Filter(shape, new Keys(new Hasher(seed), settings), 0, Bits.zeros(shape.words()));
        }
    }
}
