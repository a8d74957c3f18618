package bloomline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

/** Against the real command, on fresh files. */
class CommandTest extends Support {
    private final Random random = new Random(35);

    @Test
    void sizesAndRatesAreTheCommandsToTheLastBit() throws Exception {
        for (int round = 0; round < 100; round++) {
            // Half are near the rates at which the layout changes.
            double exponent = round % 2 == 0 ? random.nextDouble(0.05, 9) : random.nextDouble(1.7, 3.6);
            assertSamePlan((long) Math.pow(10, random.nextDouble(12)), Math.pow(10, -exponent));
        }
        // StrictMath's log1p gets these wrong.
        assertSamePlan(557_173_203, 1.8022181115074075e-9);
        assertSamePlan(2_196_110_400L, 6.353498632280807e-4);
    }

    private void assertSamePlan(long capacity, double fpp) throws Exception {
        String arguments = "plan --json -n " + capacity + " -p " + fpp, plan = bloomline(arguments);
        for (Kind kind : List.of(Kind.BLOCKED, Kind.WORD)) {
            String entry = Stream.of(plan.split("}")).filter(e -> e.contains('"' + Format.name(kind) + '"')).findFirst().orElse(null);
            if (entry == null) {
                assertRefused("out of reach", () -> Sizing.size(kind, 0, capacity, fpp, false));
                continue;
            }
            Bloom shape = Sizing.size(kind, 0, capacity, fpp, false);
            assertArrayEquals(new double[] {field(entry, "bytes"), field(entry, "k"), field(entry, "fpp")},
                    new double[] {64 * shape.blocks, shape.k, shape.fpp()}, arguments);
        }
    }

    @Test
    void theSameArgumentsAndKeysGiveTheSameFileAnswersAndEstimates() throws Exception {
        for (int round = 0; round < 30; round++) {
            int capacity = round % 3 == 0 ? 998 + random.nextInt(4) : 1 + random.nextInt(1500);
            double fpp = new double[] {0.2, 0.01, 0.01, 0.002}[random.nextInt(4)];
            long seed = round % 2 * random.nextLong();
            KeyType type = KeyType.values()[1 + round % 5];
            Filter.Builder builder = Filter.builder(capacity).fpp(fpp).seed(seed).keyType(type);
            String flags = "-n " + capacity + " -p " + fpp + " --seed " + Long.toUnsignedString(seed)
                    + " --key-type " + type.name().toLowerCase(Locale.ROOT).replace("integer", "int");
            switch (random.nextInt(5)) {
                case 0 -> flags += flag(true, "--kind word", () -> builder.kind(Kind.WORD));
                case 1 -> flags += flag(true, "--layout 1", () -> builder.layout(1));
                case 2 -> flags += flag(true, "--layout 2", () -> builder.layout(2));
                default -> {}
            }
            flags += flag(random.nextBoolean(), "--ignore-case", builder::ignoreCase)
                    + flag(random.nextBoolean(), "--trim", builder::trim)
                    + flag(random.nextBoolean(), "--normalize", builder::normalize)
                    + flag(type == KeyType.INTEGER && round % 4 != 0, "--quick-integers", builder::quickIntegers);
            List<String> keys = Stream.generate(() -> spelling(type)).limit(2L * capacity).toList();
            Filter ours = builder.build();
            assertSameFile(flags, ours, keys.subList(0, capacity));
            assertSameAnswers("ours.bloom", keys, ours, Filter.map(folder.resolve("theirs.bloom")));
        }
    }

    @Test
    void staticFiltersGiveTheCommandsAnswers() throws Exception {
        for (String size : List.of("1 0.01", "40 0.6", "3000 0.5", "6000 0.003", "7000 0.01", "5000 1e-6", "5000 1e-14")) {
            int count = Integer.parseInt(size.split(" ")[0]);
            List<String> keys = Stream.generate(() -> spelling(KeyType.TEXT)).limit(count + 1000).toList();
            Files.write(folder.resolve("keys"), keys.subList(0, count));
            bloomline("build keys --kind static -i --seed " + count + " -p " + size.split(" ")[1] + " -o theirs.bloom");
            Path path = folder.resolve("theirs.bloom");
            assertTrue(keys.stream().limit(count).allMatch(Filter.load(path)::contains));
            Filter.map(path).save(folder.resolve("ours.bloom"));
            assertSameAnswers("ours.bloom", keys, Filter.load(path), Filter.map(path));
        }
    }

    @Test
    void everyCharacterIsRewrittenAsTheCommandDoes() throws Exception {
        // The other planes have no letters or marks.
        int[] all = IntStream.range(' ', 0x30000).filter(code -> code < 0xd800 || code > 0xdfff).toArray();
        List<String> keys = new ArrayList<>();
        for (int at = 0; at < all.length; at += 32) keys.add("x" + new String(all, at, Math.min(32, all.length - at)));
        for (int code = 0x80; code <= 0x3000; code++) {
            if (code < 0x100 || code >= 0x1680 && code < 0x2100 || code == 0x3000) keys.add((char) code + "x" + code + (char) code);
        }
        Filter.Builder builder = Filter.builder(20_000).fpp(1e-6).keyType(KeyType.TEXT);
        assertSameFile("-n 20000 -p 1e-6 --normalize", builder.normalize().build(), keys);
        assertSameFile("-n 20000 -p 1e-6 --normalize -i --trim", builder.ignoreCase().trim().build(), keys);
    }

    @Test
    void textThatTheCommandTakesForNoValueStaysText() throws Exception {
        assertSpellsNothing(KeyType.INTEGER, "int", "-", "+-1", "1x", "\u0663", BigInteger.TWO.pow(128).toString(),
                BigInteger.TWO.pow(127).negate().subtract(BigInteger.ONE).toString());
        assertSpellsNothing(KeyType.IP, "ip", "010.0.0.1", "1.2.3", "1.2.3.256", "1.2.3.4%eth0", "::1%", ":::", "1::2::3",
                "1:2:3:4:5:6:7::8", "1:2:3:4:5:6:7", "1:2:3:4:5:6:7:8:", ":1::", "12345::", "1.2.3.4::", "[::1", "localhost");
        assertSpellsNothing(KeyType.UUID, "uuid", "1-1-1-1-1", "urn:uuid:{" + "0".repeat(32) + "}", "0".repeat(36));
    }

    @Test
    void theCommandMergesAndExtendsOurFiles() throws Exception {
        Filter ours = Filter.builder(1000).keyType(KeyType.INTEGER).build(), other = ours.copy();
        ours.add(1);
        other.add("2");
        ours.save(folder.resolve("a"));
        other.save(folder.resolve("b"));
        Files.writeString(folder.resolve("keys"), "3\n");
        bloomline("merge a b -o both");
        bloomline("add both keys");
        ours.union(other);
        ours.add(3);
        assertArrayEquals(Files.readAllBytes(folder.resolve("both")), bytesOf(ours));
    }

    @Test
    void theManualsExamplesRun() throws Exception {
        Matcher block = Pattern.compile("(?s)```(\\w+)\n(.*?)```").matcher(Files.readString(Path.of("../docs/java.md")));
        int programs = 0;
        while (block.find()) {
            String code = block.group(2);
            boolean isJava = block.group(1).equals("java");
            Outcome outcome = isJava ? runJava(code) : attempt(List.of("sh", "-ec", code));
            assertEquals(0, outcome.status(), code + outcome.errors());
            if (code.contains("println")) assertEquals("true\n", outcome.output());
            if (isJava) programs++;
        }
        assertNotEquals(0, programs);
    }

    @Test
    void theLineThatPlanPrintsMakesItsFilter() throws Exception {
        for (String needs : List.of("-p 1e-4", "--threads", "--memory 2kB")) {
            List<String> advice = bloomline("plan -n 1000 --language java " + needs).lines().toList();
            Outcome outcome = runJava(advice.get(advice.size() - 1) + "seen.save(Path.of(\"planned\"));");
            assertEquals(0, outcome.status(), outcome.errors());
            Filter made = Filter.load(folder.resolve("planned"));
            assertEquals(1000, made.capacity());
            assertTrue(advice.toString().contains("Use a " + Format.name(made.kind()) + " filter"), advice.toString());
        }
    }

    /** Compiles and runs a class named Seen, or the statements of its main method. */
    private Outcome runJava(String code) throws Exception {
        String classes = Path.of("target/classes").toAbsolutePath().toString();
        Path source = Files.writeString(folder.resolve("Seen.java"), code.contains("class Seen") ? code
                : "import bloomline.*; import java.nio.file.Path; "
                        + "class Seen { public static void main(String[] args) throws Exception {" + code + "}}");
        assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, "-cp", classes, source.toString()));
        return attempt(List.of(System.getProperty("java.home") + "/bin/java", "-ea", "-cp", classes + ":.", "Seen"));
    }

    private static String flag(boolean isOn, String name, Supplier<Filter.Builder> turnOn) {
        if (isOn) turnOn.get();
        return isOn ? " " + name : "";
    }

    private void assertSameFile(String flags, Filter ours, List<String> keys) throws Exception {
        Files.write(folder.resolve("keys"), keys);
        bloomline("build keys -o theirs.bloom " + flags);
        keys.forEach(ours::add);
        ours.save(folder.resolve("ours.bloom"));
        assertEquals(-1, Files.mismatch(folder.resolve("theirs.bloom"), folder.resolve("ours.bloom")), flags);
    }

    private void assertSameAnswers(String file, List<String> keys, Filter... filters) throws Exception {
        Files.write(folder.resolve("keys"), keys);
        String present = bloomline("query " + file + " keys"), info = bloomline("info --json " + file);
        for (Filter filter : filters) {
            assertEquals(present, keys.stream().filter(filter::contains).map(key -> key + "\n").collect(Collectors.joining()));
            assertEquals(field(info, "estimated_keys"), filter.estimatedKeys());
            assertEquals(field(info, "fpp"), filter.currentFpp(), 1e-9 * field(info, "fpp"));
        }
    }

    private void assertSpellsNothing(KeyType type, String name, String... texts) throws Exception {
        Keys keys = Filter.builder(1).keyType(type).build().keys;
        for (String text : texts) {
            Files.writeString(folder.resolve("keys"), text);
            assertEquals(2, attempt("build keys -o theirs.bloom --key-type " + name).status(), text);
            assertEquals(keys.hasher.hash(text.getBytes(UTF_8), 0), keys.hash(text), text);
        }
    }

    private String spelling(KeyType type) {
        return switch (type) {
            case INTEGER -> pick("", "-", "+0") + new BigInteger(random.nextInt(1, 128), random);
            case IP -> random.nextInt(3) == 0 ? pick("", "::ffff:", "1::") + joined(4, ".", () -> "" + random.nextInt(256))
                    : pick("*", "[*]", "*%eth0").replace("*", random.nextBoolean() ? groups(8)
                            : groups(random.nextInt(4)) + "::" + groups(random.nextInt(5)));
            case UUID -> pick("*", "{*}", "URN:uuid:*")
                    .replace("*", new UUID(random.nextLong(), random.nextLong()).toString().replace("-", pick("-", "")));
            case HEX -> joined(random.nextInt(1, 70), "", () -> HexFormat.of().toHexDigits((byte) random.nextInt()) + pick("", "Fe"));
            default -> pick("", "\u2003") + "k" + random.nextInt() + joined(random.nextInt(30), "", () -> pick("a", "I", " ",
                    "\u0130", "\u00df", "\u03a3", "\u0301", "\u0323", "\u0345", "\u1f88", "\ud55c", "\ud801\udc00", "\ua7cb"));
        };
    }

    private String groups(int count) {
        return joined(count, ":", () -> pick("0", "00Ab", Integer.toHexString(random.nextInt(1 << 16))));
    }

    private static String joined(int count, String separator, Supplier<String> part) {
        return Stream.generate(part).limit(count).collect(Collectors.joining(separator));
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
