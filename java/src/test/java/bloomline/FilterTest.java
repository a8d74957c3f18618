package bloomline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A filter in memory. */
class FilterTest extends Support {
    private static List<Filter> eachShape(int capacity) {
        return List.of(Filter.create(capacity, 0.01), Filter.builder(capacity).layout(1).build(),
                Filter.builder(capacity).kind(Kind.WORD).build());
    }

    private static Filter filled(Filter filter, long from, long to) {
        LongStream.range(from, to).forEach(filter::add);
        return filter;
    }

    @Test
    void itKeepsItsRateAndEstimatesIt() {
        for (Filter filter : eachShape(100_000)) {
            long[] keys = LongStream.range(0, 500_001).toArray();
            boolean[] answers = filled(filter, 0, 100_000).containsMany(keys);
            int passed = 0;
            for (int key = 0; key < keys.length; key++) {
                assertEquals(key < 100_000 || filter.contains(key), answers[key]);
                if (key >= 100_000 && answers[key]) passed++;
            }
            assertEquals(0.0098, passed / 400_000.0, 0.0007);
            assertEquals(0.0098, filter.currentFpp(), 0.0005);
            assertEquals(100_000, filter.estimatedKeys(), 1000);
        }
    }

    @Test
    void aBatchGivesTheSameAnswersBeyondTheCache() {
        for (Filter filter : eachShape(1_000_000)) {
            boolean[] answers = filled(filter, 0, 70).containsMany(LongStream.range(0, 150).toArray());
            for (int key = 0; key < 150; key++) assertEquals(key < 70, answers[key]);
            assertEquals(0, filter.containsMany(new long[0]).length);
        }
    }

    @Test
    void threadsLoseNoKeysWhileTheyAddMergeAndSave() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        for (int round = 0; round < 20; round++) {
            for (Filter shared : eachShape(20_000)) {
                Filter alone = filled(shared.copy(), 0, 20_000), last = filled(shared.copy(), 15_000, 20_000);
                List<Callable<Boolean>> jobs = new ArrayList<>();
                for (long first : new long[] {0, 5000, 10_000}) {
                    jobs.add(() -> LongStream.range(first, first + 5000).peek(shared::add).allMatch(shared::contains));
                }
                jobs.add(() -> {
                    shared.union(last);
                    return LongStream.range(15_000, 20_000).allMatch(read(bytesOf(shared))::contains);
                });
                for (Future<Boolean> job : pool.invokeAll(jobs)) assertTrue(job.get());
                assertArrayEquals(bytesOf(alone), bytesOf(shared));
            }
        }
        pool.shutdown();
    }

    @Test
    void aUnionIsRefusedUnlessItKeepsKeysAndRate() throws IOException {
        Filter filter = filled(Filter.create(10_000, 0.01), 0, 8000);
        byte[] before = bytesOf(filter);
        assertRefused("keep its rate", () -> filter.union(filled(Filter.create(10_000, 0.01), 8000, 11_000)));
        assertRefused("layout: 2 against 1", () -> filter.union(Filter.builder(10_000).layout(1).build()));
        assertRefused("kind", () -> filter.union(Filter.builder(10_000).kind(Kind.WORD).build()));
        assertRefused("size", () -> filter.union(Filter.create(20_000, 0.01)));
        assertRefused("seed", () -> filter.union(Filter.builder(10_000).seed(1).build()));
        assertRefused("UNSPECIFIED against TEXT", () -> filter.union(Filter.builder(10_000).keyType(KeyType.TEXT).build()));
        assertRefused("[] against [trim]", () -> filter.union(Filter.builder(10_000).trim().build()));
        assertRefused("in hash", () -> read(golden("blocked-seeded-32bit.bloom")).union(read(golden("blocked-seeded-64bit.bloom"))));
        filter.union(filter);
        assertArrayEquals(before, bytesOf(filter));
    }

    @Test
    void badArgumentsAreNamed() {
        assertRefused("capacity", () -> Filter.create(0, 0.01));
        assertRefused("256 TiB", () -> Filter.create(Long.MAX_VALUE, 0.01));
        assertRefused("16 GiB", () -> Filter.create(20_000_000_000L, 0.01));
        for (double fpp : new double[] {0, 1, Double.NaN}) assertRefused("fpp must", () -> Filter.create(1, fpp));
        assertRefused("out of reach", () -> Filter.builder(1000).kind(Kind.WORD).fpp(1e-6).build());
        assertRefused("layout", () -> Filter.builder(1).layout(3));
        assertRefused("layout", () -> Filter.builder(1).kind(Kind.WORD).layout(2).build());
        assertRefused("static", () -> Filter.builder(1).kind(Kind.STATIC));
    }

    @Test
    void staticAndMappedFiltersAreReadOnly() throws IOException {
        Filter fixed = Filter.load(GOLDEN.resolve("static.bloom")), mapped = Filter.map(GOLDEN.resolve("word.bloom"));
        assertRefused(UnsupportedOperationException.class, "static", () -> fixed.add(1));
        assertRefused(UnsupportedOperationException.class, "mapped", () -> mapped.add("a"));
        assertRefused(UnsupportedOperationException.class, "mapped", () -> mapped.union(mapped));
        assertTrue(filled(mapped.copy(), 1000, 1001).contains(1000));
    }

    @Test
    void everyFilterIsSerializable() throws Exception {
        for (Filter filter : List.of(filled(Filter.builder(200_000).seed(7).trim().build(), 0, 1000),
                Filter.map(GOLDEN.resolve("static.bloom")), Filter.load(GOLDEN.resolve("keys-secret-2.bloom")))) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                out.writeObject(new Object[] {filter, "after"});
            }
            Object[] copy = (Object[]) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
            assertArrayEquals(bytesOf(filter), bytesOf((Filter) copy[0]));
            assertEquals("after", copy[1]);
        }
    }

    @Test
    void lookupsOfLongsAndBytesAllocateNothing() throws Exception {
        ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        List<Filter> filters = new ArrayList<>(eachShape(100));
        filters.add(Filter.map(GOLDEN.resolve("static.bloom")));
        for (KeyType type : KeyType.values()) filters.add(Filter.builder(100).keyType(type).ignoreCase().trim().normalize().build());
        byte[][] texts = List.of(" \u00c9t\u0301\u0323", "-42", "[::FFFF:1.2.3.4]", "Ab".repeat(16)).stream()
                .map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);
        for (Filter filter : filters) {
            long allocated = 0;
            for (int round = 0; round < 2; round++) {
                allocated = -thread.getCurrentThreadAllocatedBytes();
                for (int key = 0; key < 20_000; key++) {
                    filter.contains(key);
                    filter.contains(texts[key % texts.length]);
                }
                allocated += thread.getCurrentThreadAllocatedBytes();
            }
            // The JVM may allocate a little as it compiles, but the least object for each key would take far more.
            assertTrue(allocated < 20_000, allocated + " bytes");
        }
    }
}
