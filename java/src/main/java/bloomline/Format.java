package bloomline;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.zip.CRC32;

/** The bytes of a file, as docs/format.md describes them. */
final class Format {
    private static final byte[] SIGNATURE = {(byte) 0x89, 'B', 'L', 'M', 'L', 'N', '\r', '\n'};
    private static final List<String> KINDS =
            List.of("blocked", "classic", "compact", "counting", "scalable", "rotating", "word", "static", "cuckoo");
    private static final int VERSION = 1, ENVELOPE_BYTES = 16, STATE = 48, ARRAYS = 96, MOST_HEADER_BYTES = 1 << 20;
    private static final int CHUNK_WORDS = 1 << 13;
    static final long UNKNOWN_SIZE = -1;

    private record Header(Shape shape, Keys keys, long sorts, int size) {}

    private Format() {}

    /** Whether these bytes, however few, are how a filter starts. */
    static boolean isSigned(byte[] start) {
        int length = Math.min(start.length, SIGNATURE.length);
        return Arrays.equals(start, 0, length, SIGNATURE, 0, length);
    }

    static Filter load(Path path) throws IOException {
        try (FileChannel file = FileChannel.open(path)) {
            InputStream in = Channels.newInputStream(file);
            Filter filter = read(in, Files.isRegularFile(path) ? file.size() : UNKNOWN_SIZE);
            require(in.read() < 0, "stray bytes follow it");
            return filter;
        }
    }

    static Filter map(Path path, boolean verifies) throws IOException {
        try (FileChannel file = FileChannel.open(path)) {
            if (!Files.isRegularFile(path)) throw new IOException(path + " is not a regular file, so it cannot be mapped");
            InputStream in = Channels.newInputStream(file);
            Header header = readHeader(in, file.size());
            if (verifies) readBits(in, header.shape.words(), null, 0);
            return new Filter(header.shape, header.keys, header.sorts, Bits.map(file, header.size, header.shape.words()));
        }
    }

    static Filter read(InputStream in, long size) throws IOException {
        Header header = readHeader(in, size);
        long words = header.shape.words();
        if (words > Bits.MOST_ON_HEAP) throw new IOException("a filter of 16 GiB or more cannot be loaded: map it");
        // A stream may not have what its header claims, so memory is taken as the bytes arrive.
        long room = size == UNKNOWN_SIZE ? Math.min(words, CHUNK_WORDS) : words;
        return new Filter(header.shape, header.keys, header.sorts, readBits(in, words, Bits.zeros(room), room));
    }

    /** Checks the words, and keeps them if there are {@code bits}, which have {@code room} for so many. */
    private static Bits readBits(InputStream in, long words, Bits bits, long room) throws IOException {
        CRC32 checksum = new CRC32();
        ByteBuffer chunk = buffer(8 * (int) Math.min(words, CHUNK_WORDS));
        for (long first = 0; first < words; first += CHUNK_WORDS) {
            int length = 8 * (int) Math.min(words - first, CHUNK_WORDS);
            if (in.readNBytes(chunk.array(), 0, length) < length) throw truncated();
            checksum.update(chunk.array(), 0, length);
            if (bits == null) continue;
            if (first == room) bits = bits.grownTo(room = Math.min(2 * room, words));
            bits.put(first, chunk.limit(length).asLongBuffer());
        }
        ByteBuffer stored = ByteBuffer.wrap(readExactly(in, 4)).order(LITTLE_ENDIAN);
        require(stored.getInt() == (int) checksum.getValue(), "its bits fail their checksum");
        return bits;
    }

    private static Header readHeader(InputStream in, long fileSize) throws IOException {
        byte[] envelope = in.readNBytes(ENVELOPE_BYTES);
        if (!isSigned(envelope)) throw new IOException("this is not a bloomline filter");
        if (envelope.length < ENVELOPE_BYTES) throw truncated();
        int size = ByteBuffer.wrap(envelope).order(LITTLE_ENDIAN).getInt(12);
        require(size > 0 && size <= MOST_HEADER_BYTES && size % 64 == 0, "its header claims an impossible length");
        byte[] rest = readExactly(in, size - ENVELOPE_BYTES);
        ByteBuffer header = buffer(size).put(envelope).put(rest);
        require(header.getInt(size - 4) == headerChecksum(header), "its header fails its checksum");
        int version = header.getInt(8);
        require(version != 0, "its format version is 0");
        requireKnown(version == VERSION, "format version", version);
        require(size > ARRAYS, "its header is too short");

        int number = header.getInt(16), layout = header.getInt(20);
        requireKnown(number >= 1 && number <= KINDS.size(), "kind", number);
        String name = KINDS.get(number - 1);
        Kind kind = Arrays.stream(Kind.values()).filter(known -> name(known).equals(name)).findAny().orElseThrow(
                () -> new IOException("this is a " + name + " filter, and Java opens only blocked, word and static ones"));
        requireKnown(layout == 1 || layout == 2 && kind == Kind.BLOCKED, "layout", layout);
        long settings = header.getLong(24), sorts = settings & ~Keys.SETTINGS;
        requireKnown((settings & Keys.KEY_TYPE) < KeyType.values().length && Sorts.isKnown(sorts), "key setting", settings);
        Hasher hasher = Hasher.stored(header.getLong(32), header.getLong(40));
        if (hasher == null) throw new IOException("the filter was made with another hash, so its keys cannot be found");

        Shape shape = readShape(header, kind, layout);
        long expected = size + 8 * shape.words() + 4;
        if (fileSize != UNKNOWN_SIZE && fileSize < expected) throw truncated();
        require(fileSize <= expected, "stray bytes follow it");
        return new Header(shape, new Keys(hasher, (int) settings & Keys.SETTINGS), sorts, size);
    }

    private static Shape readShape(ByteBuffer header, Kind kind, int layout) throws IOException {
        long arrays = header.getLong(ARRAYS - 8);
        int size = header.capacity();
        require(arrays >= 1 && arrays < size && headerSize(arrays) == size, "its header is malformed");
        for (int at = ARRAYS + 24 * (int) arrays; at < size - 4; at++) {
            require(header.get(at) == 0, "its header's padding is not zero");
        }
        long[] words = new long[6 + 3 * (int) arrays];
        header.position(STATE).asLongBuffer().get(words);
        int mostK = kind == Kind.STATIC ? 64 : Bloom.mostK(kind, layout);
        for (int at = 6; at < words.length; at += 3) {
            require(words[at] != 0, "its capacity is 0");
            require(words[at + 1] >= 1 && words[at + 1] <= Shape.MOST_BLOCKS, "its block count is out of range");
            require(words[at + 2] >= Bloom.leastK(layout) && words[at + 2] <= mostK, "its k is out of range");
        }
        Shape shape = kind == Kind.STATIC ? Ribbon.of(words) : Bloom.of(kind, layout, words[6], words[7], (int) words[8]);
        require(shape != null && Arrays.equals(shape.description(), words), "its arrays and state do not fit its kind");
        return shape;
    }

    static void write(Shape shape, Keys keys, long sorts, Bits bits, OutputStream out) throws IOException {
        long[] description = shape.description();
        int size = (int) headerSize(description[5]);
        ByteBuffer header = buffer(size).put(SIGNATURE).putInt(VERSION).putInt(size)
                .putInt(KINDS.indexOf(name(shape.kind)) + 1).putInt(shape.layout)
                .putLong(keys.settings | sorts).putLong(keys.hasher.seed).putLong(keys.hasher.fingerprint());
        header.asLongBuffer().put(description);
        out.write(header.putInt(size - 4, headerChecksum(header)).array());

        // Threads may be adding, so the checksum is of the copy.
        CRC32 checksum = new CRC32();
        ByteBuffer chunk = buffer(8 * (int) Math.min(shape.words(), CHUNK_WORDS));
        for (long index = 0; index < shape.words(); chunk.clear()) {
            while (chunk.hasRemaining() && index < shape.words()) chunk.putLong(bits.word(index++));
            checksum.update(chunk.array(), 0, chunk.position());
            out.write(chunk.array(), 0, chunk.position());
        }
        out.write(buffer(4).putInt((int) checksum.getValue()).array());
    }

    static String name(Kind kind) {
        return kind.name().toLowerCase(Locale.ROOT);
    }

    private static long headerSize(long arrays) {
        return ARRAYS + 24 * arrays + 4 + 63 & -64;
    }

    private static int headerChecksum(ByteBuffer header) {
        CRC32 checksum = new CRC32();
        checksum.update(header.array(), 0, header.capacity() - 4);
        return (int) checksum.getValue();
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(LITTLE_ENDIAN);
    }

    private static byte[] readExactly(InputStream in, int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) throw truncated();
        return bytes;
    }

    private static IOException truncated() {
        return new EOFException("the filter is cut short");
    }

    private static void require(boolean holds, String otherwise) throws IOException {
        if (!holds) throw new IOException("the filter is damaged: " + otherwise);
    }

    private static void requireKnown(boolean isKnown, String field, long value) throws IOException {
        if (!isKnown) throw new IOException("the filter needs a newer release, for its " + field + " " + value);
    }
}
