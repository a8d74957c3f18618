package bloomline;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SPARSE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Damaged files, large ones, and saves. */
class FilesTest extends Support {
    private static final List<String> SAMPLES = List.of("blocked.bloom", "blocked-layout-2.bloom", "word.bloom", "static.bloom");

    private void assertUnreadable(String cause, byte[] bytes) throws IOException {
        Path path = Files.write(folder.resolve("damaged"), bytes);
        assertRefused(IOException.class, cause, () -> Filter.load(path));
        assertRefused(IOException.class, cause, () -> Filter.map(path));
    }

    @Test
    void everyChangedByteAndEveryCutIsRefused() throws IOException {
        for (String name : SAMPLES) {
            byte[] file = golden(name);
            for (int at = 0; at < file.length; at += at < 500 ? 1 : 97) {
                byte[] changed = file.clone(), cut = Arrays.copyOf(file, at);
                changed[at] ^= (byte) (1 << at % 8);
                assertThrows(IOException.class, () -> read(changed));
                assertRefused(IOException.class, "cut short", () -> read(cut));
            }
            assertUnreadable("cut short", Arrays.copyOf(file, file.length - 1));
            assertUnreadable("stray bytes", Arrays.copyOf(file, file.length + 1));
            file[300] ^= 1;
            assertUnreadable("bits fail their checksum", file);
        }
    }

    @Test
    void errorsNameTheirCause() throws IOException {
        byte[] file = golden("word.bloom");
        assertUnreadable("not a bloomline filter", new byte[] {'i', 'd'});
        assertUnreadable("newer release, for its format version 2", withHeader(file, header -> header.putInt(8, 2)));
        assertUnreadable("newer release, for its kind 99", withHeader(file, header -> header.putInt(16, 99)));
        assertUnreadable("newer release, for its layout 2", withHeader(file, header -> header.putInt(20, 2)));
        assertUnreadable("newer release, for its key setting", withHeader(file, header -> header.putLong(24, 1L << 40)));
        assertUnreadable("another hash", withHeader(file, header -> header.putLong(32, 5)));
        assertUnreadable("k is out of range", withHeader(file, header -> header.putLong(112, 9)));
    }

    @Test
    void aHeaderWithARightChecksumIsJudgedAsTheCommandJudgesIt() throws Exception {
        Random random = new Random(35);
        for (String name : SAMPLES) {
            byte[] file = golden(name);
            for (int at = 16; at < view(file).getInt(12) - 4; at += 4) {
                int place = at, old = view(file).getInt(at);
                int value = new int[] {0, old + 1, old - 1, old ^ 1 << random.nextInt(32)}[random.nextInt(4)];
                // Another kind may be one that only the command opens.
                if (value == old || at == 16) continue;
                Path path = Files.write(folder.resolve("odd"), withHeader(file, header -> header.putInt(place, value)));
                boolean opens = true;
                try {
                    Filter.load(path).currentFpp();
                } catch (IOException refusal) {
                    opens = false;
                }
                assertEquals(attempt("info odd").status() == 0, opens, name + " with " + value + " at " + at);
            }
        }
    }

    @Test
    void aClaimOfGigabytesAllocatesNone() throws IOException {
        byte[] claim = withHeader(golden("word.bloom"), header -> header.putLong(104, 200_000_000));
        assertUnreadable("cut short", claim);
        assertRefused(IOException.class, "cut short", () -> read(Arrays.copyOf(claim, 1 << 20)));
    }

    @Test
    void aStreamMayGoOnAfterAFilter() throws IOException {
        byte[] file = golden("word.bloom");
        InputStream in = new ByteArrayInputStream(Arrays.copyOf(file, file.length + 3));
        assertArrayEquals(file, bytesOf(Filter.readFrom(in)));
        assertEquals(3, in.available());
    }

    @Test
    void aSparseFileOfFiveGibibytesGivesTheCommandsAnswers() throws Exception {
        long blocks = (5L << 30) / 64;
        Path path = folder.resolve("large");
        Files.write(folder.resolve("keys"), LongStream.range(0, 100).mapToObj(Long::toString).toList());
        for (Filter small : List.of(Filter.builder(1000).keyType(KeyType.INTEGER).build(),
                Filter.builder(1000).keyType(KeyType.INTEGER).kind(Kind.WORD).build())) {
            Files.deleteIfExists(path);
            try (FileChannel file = FileChannel.open(path, CREATE, WRITE, SPARSE)) {
                file.write(ByteBuffer.wrap(withHeader(bytesOf(small), header -> header.putLong(104, blocks)), 0, 128));
                byte[] full = new byte[64];
                Arrays.fill(full, (byte) -1);
                for (long key = 0; key < 50; key++) {
                    file.write(ByteBuffer.wrap(full), 128 + 64 * Hasher.scale(small.keys.hash(key), blocks));
                }
                file.write(ByteBuffer.allocate(4), 128 + 64 * blocks);
            }
            Filter large = Filter.mapUnverified(path);
            for (long key = 0; key < 100; key++) assertEquals(key < 50, large.contains(key));
            assertEquals(LongStream.range(0, 50).mapToObj(key -> key + "\n").collect(Collectors.joining()),
                    bloomline("query --mmap large keys"));
        }
    }

    @Test
    void aSaveDestroysNoData() throws IOException {
        Filter empty = Filter.create(100, 0.01), full = read(golden("word.bloom")), other = read(golden("blocked.bloom"));
        Path notes = Files.writeString(folder.resolve("notes"), "keep me"), path = Files.createFile(folder.resolve("filter"));
        assertRefused(IOException.class, "not a filter", () -> full.save(notes));
        assertRefused(IOException.class, "regular file", () -> full.save(folder));
        empty.save(path);
        empty.save(path);
        Files.write(path, Arrays.copyOf(golden("cuckoo.bloom"), 200));
        assertRefused(IOException.class, "no keys", () -> empty.save(path));
        full.save(path);
        assertRefused(IOException.class, "no keys", () -> empty.save(path));

        Thread.currentThread().interrupt();
        assertThrows(IOException.class, () -> other.save(path));
        assertTrue(Thread.interrupted());

        assertEquals("keep me", Files.readString(notes));
        assertArrayEquals(golden("word.bloom"), Files.readAllBytes(path));
        try (Stream<Path> files = Files.list(folder)) {
            assertEquals(2, files.count());
        }
    }

    @Test
    void aSaveKeepsLinksPermissionsAndOpenMappings() throws IOException {
        Path path = folder.resolve("filter"), link = Files.createSymbolicLink(folder.resolve("link"), Path.of("filter"));
        Filter filter = Filter.builder(100).seed(7).build();
        filter.save(link);
        assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(path)));
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-rw----"));
        Filter before = Filter.map(path);
        filter.add(1);
        filter.save(link);
        assertEquals("rw-rw----", PosixFilePermissions.toString(Files.getPosixFilePermissions(path)));
        assertTrue(Files.isSymbolicLink(link) && Filter.load(path).contains(1));
        assertFalse(before.contains(1));
    }
}
