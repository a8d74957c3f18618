import static java.nio.charset.StandardCharsets.UTF_8;

import bloomline.Filter;
import bloomline.Kind;
import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** The Java port against Guava, at an fpp of 1%. scripts/bench-java runs it. */
public final class JavaRace {
    private static final double FPP = 0.01;
    private static final int QUERIES = 1 << 20, WARM_UPS = 2, ROUNDS = 7;
    private static final ThreadMXBean THREAD = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** The work to time, and a check of the number that it gives. Each round gets a fresh one. */
    private record Lap(IntSupplier work, IntPredicate isRight) {}

    public static void main(String[] args) throws Exception {
        System.out.println("Nanoseconds a key. Half of the lookups are of present keys.");
        for (String keys : List.of(args).subList(2, args.length)) run(args[0], Path.of(args[1]), Integer.parseInt(keys));
    }

    private static void run(String command, Path folder, int count) throws Exception {
        Random random = new Random(35);
        long[] keys = LongStream.range(0, count).toArray();
        long[] asked = LongStream.range(0, QUERIES).map(at -> random.nextBoolean() ? random.nextInt(count) : count + at).toArray();
        int present = (int) LongStream.of(asked).filter(key -> key < count).count();
        String[] texts = textsOf(keys), askedTexts = textsOf(asked);
        byte[][] bytes = Arrays.stream(askedTexts).map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);

        Supplier<BloomFilter<Long>> newLongs = () -> BloomFilter.create(Funnels.longFunnel(), count, FPP);
        Supplier<BloomFilter<String>> newTexts = () -> BloomFilter.create(Funnels.stringFunnel(UTF_8), count, FPP);
        Supplier<Filter> newBlocked = () -> Filter.create(count, FPP);
        Supplier<Filter> newLayout1 = () -> Filter.builder(count).fpp(FPP).layout(1).build();
        Supplier<Filter> newWord = () -> Filter.builder(count).fpp(FPP).kind(Kind.WORD).build();
        List<String> names = List.of("Blocked", "Blocked, layout 1", "Word", "Static");
        List<Supplier<Filter>> makers = List.of(newBlocked, newLayout1, newWord);

        BloomFilter<Long> guavaLongs = newLongs.get();
        BloomFilter<String> guavaTexts = newTexts.get();
        BloomFilter<byte[]> guavaBytes = BloomFilter.create(Funnels.byteArrayFunnel(), count, FPP);
        put(guavaLongs, keys);
        put(guavaTexts, texts);
        for (String text : texts) guavaBytes.put(text.getBytes(UTF_8));
        Filter[] ofLongs = new Filter[4], ofTexts = new Filter[4];
        for (int kind = 0; kind < makers.size(); kind++) {
            add(ofLongs[kind] = makers.get(kind).get(), keys);
            add(ofTexts[kind] = makers.get(kind).get(), texts);
        }
        ofLongs[3] = buildStatic(command, folder, "int", LongStream.of(keys).mapToObj(Long::toString).toList());
        ofTexts[3] = buildStatic(command, folder, "text", List.of(texts));

        IntPredicate keepsRate = hits -> hits >= present && hits - present < 1.2 * FPP * (QUERIES - present);
        race(count + ", look up a `long`", QUERIES, names, () -> new Lap(() -> hits(guavaLongs, asked), keepsRate),
                kind -> new Lap(() -> hits(ofLongs[kind], asked), keepsRate));
        race(count + ", look up a `long[]`", QUERIES, names, () -> new Lap(() -> hits(guavaLongs, asked), keepsRate),
                kind -> new Lap(() -> hits(ofLongs[kind].containsMany(asked)), keepsRate));
        race(count + ", look up a `String`", QUERIES, names, () -> new Lap(() -> hits(guavaTexts, askedTexts), keepsRate),
                kind -> new Lap(() -> hits(ofTexts[kind], askedTexts), keepsRate));
        race(count + ", look up a `byte[]`", QUERIES, names, () -> new Lap(() -> hits(guavaBytes, bytes), keepsRate),
                kind -> new Lap(() -> hits(ofTexts[kind], bytes), keepsRate));
        race(count + ", add a `long`", count, names.subList(0, 3), () -> {
            BloomFilter<Long> filter = newLongs.get();
            return new Lap(() -> put(filter, keys), unused -> filter.equals(guavaLongs));
        }, kind -> {
            Filter filter = makers.get(kind).get();
            return new Lap(() -> add(filter, keys), unused -> keepsRate.test(hits(filter, asked)));
        });
        race(count + ", add a `String`", count, names.subList(0, 3), () -> {
            BloomFilter<String> filter = newTexts.get();
            return new Lap(() -> put(filter, texts), unused -> filter.equals(guavaTexts));
        }, kind -> {
            Filter filter = makers.get(kind).get();
            return new Lap(() -> add(filter, texts), unused -> keepsRate.test(hits(filter, askedTexts)));
        });
    }

    private static void race(String call, int keys, List<String> names, Supplier<Lap> guava, IntFunction<Lap> ours) {
        int contenders = names.size() + 1;
        for (int round = -WARM_UPS; round < ROUNDS; round++) {
            double[] times = new double[contenders], allocated = new double[contenders];
            for (int turn = 0; turn < contenders; turn++) {
                int who = Math.floorMod(turn + round, contenders);
                Lap lap = who == names.size() ? guava.get() : ours.apply(who);
                // The thread's own time leaves out other programs, and the collector, which favours Guava.
                long bytes = THREAD.getCurrentThreadAllocatedBytes(), start = THREAD.getCurrentThreadCpuTime();
                int result = lap.work.getAsInt();
                times[who] = (double) (THREAD.getCurrentThreadCpuTime() - start) / keys;
                allocated[who] = (double) (THREAD.getCurrentThreadAllocatedBytes() - bytes) / keys;
                if (!lap.isRight.test(result)) throw new AssertionError(call + ": contender " + who + " is wrong");
            }
            for (int who = 0; round >= 0 && who < names.size(); who++) {
                System.out.printf(Locale.ROOT, "%1$s\tGuava\t%2$f%n%1$s\tOurs\t%3$f%n%1$s\tBytes allocated\t%4$.1f%n",
                        call + ", " + names.get(who), times[names.size()], times[who], allocated[who]);
            }
        }
    }

    private static String[] textsOf(long[] keys) {
        return LongStream.of(keys).mapToObj(key -> "u" + key + "@example.org").toArray(String[]::new);
    }

    private static Filter buildStatic(String command, Path folder, String keyType, List<String> keys) throws Exception {
        Path list = Files.write(folder.resolve("keys"), keys), file = folder.resolve("static.bloom");
        Process build = new ProcessBuilder(command, "build", list.toString(), "--kind", "static", "--key-type", keyType,
                "--fpp", "" + FPP, "-o", file.toString()).inheritIO().start();
        if (build.waitFor() != 0) throw new AssertionError("the command failed");
        return Filter.load(file);
    }

    // Each loop has a method of its own, so that it is compiled for its own types.

    private static int hits(boolean[] answers) {
        int hits = 0;
        for (boolean answer : answers) hits += answer ? 1 : 0;
        return hits;
    }

    private static int hits(Filter filter, long[] keys) {
        int hits = 0;
        for (long key : keys) hits += filter.contains(key) ? 1 : 0;
        return hits;
    }

    private static int hits(BloomFilter<Long> filter, long[] keys) {
        int hits = 0;
        for (long key : keys) hits += filter.mightContain(key) ? 1 : 0;
        return hits;
    }

    private static int hits(Filter filter, String[] keys) {
        int hits = 0;
        for (String key : keys) hits += filter.contains(key) ? 1 : 0;
        return hits;
    }

    private static int hits(BloomFilter<String> filter, String[] keys) {
        int hits = 0;
        for (String key : keys) hits += filter.mightContain(key) ? 1 : 0;
        return hits;
    }

    private static int hits(Filter filter, byte[][] keys) {
        int hits = 0;
        for (byte[] key : keys) hits += filter.contains(key) ? 1 : 0;
        return hits;
    }

    private static int hits(BloomFilter<byte[]> filter, byte[][] keys) {
        int hits = 0;
        for (byte[] key : keys) hits += filter.mightContain(key) ? 1 : 0;
        return hits;
    }

    private static int add(Filter filter, long[] keys) {
        for (long key : keys) filter.add(key);
        return keys.length;
    }

    private static int put(BloomFilter<Long> filter, long[] keys) {
        for (long key : keys) filter.put(key);
        return keys.length;
    }

    private static int add(Filter filter, String[] keys) {
        for (String key : keys) filter.add(key);
        return keys.length;
    }

    private static int put(BloomFilter<String> filter, String[] keys) {
        for (String key : keys) filter.put(key);
        return keys.length;
    }
}
