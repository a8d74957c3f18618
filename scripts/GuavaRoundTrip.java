import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import com.google.common.hash.PrimitiveSink;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/**
 * The Java half of scripts/guava-round-trip.
 * crates/bloomline-guava/examples/round_trip.rs mirrors it.
 */
public final class GuavaRoundTrip {
  private static final int KEYS = 20_000;
  private static final double FPP = 0.01;
  private static final int WARM_UPS = 2;
  private static final String[] STRATEGIES = {"MURMUR128_MITZ_32", "MURMUR128_MITZ_64"};

  private enum Step { WRITE, CONTINUE }

  /** A user's own funnel, with every kind of field. */
  private enum RecordFunnel implements Funnel<Long> {
    INSTANCE;

    @Override
    public void funnel(Long key, PrimitiveSink into) {
      long i = key;
      into.putByte((byte) i)
          .putShort((short) -i)
          .putInt((int) longKey(i))
          .putLong(longKey(i))
          .putFloat(i / 3.0f)
          .putDouble(i / -7.0)
          .putBoolean(i % 2 == 0)
          .putChar((char) (i * 3))
          .putString(textKey(i), UTF_8)
          .putUnencodedChars(textKey(i))
          .putBytes(bytesKey(i));
    }
  }

  public static void main(String[] args) throws IOException {
    switch (args[0]) {
      case "write" -> eachFunnel(Step.WRITE, Path.of(args[1]));
      case "continue" -> eachFunnel(Step.CONTINUE, Path.of(args[1]));
      case "time" -> time(Integer.parseInt(args[1]));
      default -> throw new IllegalArgumentException("unknown step " + args[0]);
    }
  }

  private static long longKey(long i) {
    return i * 0x9e3779b97f4a7c15L;
  }

  private static String textKey(long i) {
    return i + "aé布😀".repeat((int) (i % 17));
  }

  private static byte[] bytesKey(long i) {
    byte[] key = new byte[(int) (4 + i % 37)];
    for (int j = 0; j < key.length; j++) {
      key[j] = (byte) (longKey(i) >> j);
    }
    return key;
  }

  private static void eachFunnel(Step step, Path folder) throws IOException {
    run(step, folder, "string", Funnels.stringFunnel(UTF_8), GuavaRoundTrip::textKey);
    run(step, folder, "chars", Funnels.unencodedCharsFunnel(), GuavaRoundTrip::textKey);
    run(step, folder, "long", Funnels.longFunnel(), GuavaRoundTrip::longKey);
    run(step, folder, "int", Funnels.integerFunnel(), i -> (int) longKey(i));
    run(step, folder, "bytes", Funnels.byteArrayFunnel(), GuavaRoundTrip::bytesKey);
    run(step, folder, "record", RecordFunnel.INSTANCE, i -> i);
  }

  private static <T> void run(
      Step step, Path folder, String funnelName, Funnel<T> funnel, LongFunction<T> key)
      throws IOException {
    for (int strategy = 0; strategy < STRATEGIES.length; strategy++) {
      String name = funnelName + "-" + STRATEGIES[strategy];
      Path path = folder.resolve(name);
      BloomFilter<T> filter;
      if (step == Step.WRITE) {
        filter = putPart(create(funnel, strategy), key, 0);
      } else {
        filter = fromBytes(Files.readAllBytes(path), funnel);
        printAnswers(name, filter, key);
        putPart(filter, key, 1);
        filter.putAll(putPart(create(funnel, strategy), key, 2));
        printAnswers(name, filter, key);
      }
      Files.write(path, toBytes(filter));
    }
  }

  /** Guava's public API takes a strategy only from a saved filter's first byte. */
  private static <T> BloomFilter<T> create(Funnel<T> funnel, int strategy) throws IOException {
    byte[] empty = toBytes(BloomFilter.create(funnel, KEYS, FPP));
    empty[0] = (byte) strategy;
    return fromBytes(empty, funnel);
  }

  private static <T> BloomFilter<T> putPart(BloomFilter<T> filter, LongFunction<T> key, int part) {
    LongStream.range(part * KEYS / 2, (part + 1) * KEYS / 2).mapToObj(key).forEach(filter::put);
    return filter;
  }

  private static <T> BloomFilter<T> fromBytes(byte[] bytes, Funnel<T> funnel) throws IOException {
    return BloomFilter.readFrom(new ByteArrayInputStream(bytes), funnel);
  }

  private static byte[] toBytes(BloomFilter<?> filter) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    filter.writeTo(bytes);
    return bytes.toByteArray();
  }

  private static <T> void printAnswers(String name, BloomFilter<T> filter, LongFunction<T> key) {
    StringBuilder found = new StringBuilder();
    for (long i = 0; i < 2 * KEYS; i++) {
      found.append(filter.mightContain(key.apply(i)) ? '1' : '0');
    }
    long fpp = Math.round(filter.expectedFpp() * 1e12);
    System.out.println(name + " " + filter.approximateElementCount() + " " + fpp + " " + found);
  }

  /** Prints the hits, then nanoseconds a key for insert and lookup. */
  private static void time(int count) {
    long[] keys = LongStream.range(0, count).map(GuavaRoundTrip::longKey).toArray();
    long[] queries =
        LongStream.range(0, count)
            .map(i -> longKey(longKey(i ^ longKey(i) >> 32) < 0 ? i : count + i))
            .toArray();

    for (int round = 0; round <= WARM_UPS; round++) {
      BloomFilter<Long> filter = BloomFilter.create(Funnels.longFunnel(), count, FPP);
      long start = System.nanoTime();
      insert(filter, keys);
      long inserted = System.nanoTime();
      long hits = lookUp(filter, queries);
      long end = System.nanoTime();
      if (round == WARM_UPS) {
        double perKey = 1.0 / count;
        System.out.println(
            hits + " " + (inserted - start) * perKey + " " + (end - inserted) * perKey);
      }
    }
  }

  private static void insert(BloomFilter<Long> filter, long[] keys) {
    for (long key : keys) {
      filter.put(key);
    }
  }

  private static long lookUp(BloomFilter<Long> filter, long[] queries) {
    long hits = 0;
    for (long query : queries) {
      hits += filter.mightContain(query) ? 1 : 0;
    }
    return hits;
  }
}
