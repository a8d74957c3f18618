package bloomline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The golden files, and the table of their keys that every language runs. */
class SharedDataTest extends Support {
    private static final Set<String> LACKING_TYPES = Set.of("float", "socket", "none", "sequence");
    private static final Set<String> LACKING_KINDS = Set.of("classic", "compact", "counting", "cuckoo", "scalable", "rotating");

    @TestFactory
    Stream<DynamicTest> eachFileHasItsHashesAnswersAndBits() throws IOException {
        Map<String, List<String[]>> rows = Files.readAllLines(GOLDEN.resolve("keys.tsv")).stream()
                .filter(line -> !line.startsWith("#")).map(line -> line.split("\t"))
                .collect(Collectors.groupingBy(row -> row[0]));
        assertTrue(rows.size() > 30);
        return rows.keySet().stream().map(name -> DynamicTest.dynamicTest(name, () -> check(name, rows.get(name))));
    }

    private static void check(String name, List<String[]> rows) throws IOException {
        Path path = GOLDEN.resolve(name);
        String kind = name.split("[-.]")[0];
        if (LACKING_KINDS.contains(kind)) {
            assertRefused(IOException.class, "a " + kind + " filter", () -> Filter.load(path));
            assertRefused(IOException.class, "a " + kind + " filter", () -> Filter.map(path));
            return;
        }
        Filter loaded = Filter.load(path), mapped = Filter.map(path);
        assertArrayEquals(golden(name), bytesOf(loaded));
        assertArrayEquals(golden(name), bytesOf(mapped));
        List<Object> inserted = new ArrayList<>();
        boolean hasAll = true;
        for (String[] row : rows) {
            List<String> fields = List.of(row).subList(3, row.length);
            if (fields.stream().anyMatch(field -> LACKING_TYPES.contains(field.split(":")[0]))) {
                hasAll &= !row[2].equals("inserted");
                continue;
            }
            List<Object> parts = new ArrayList<>();
            for (String field : fields) parts.add(key(field, loaded));
            Object key = parts.size() == 1 ? parts.get(0) : Tuple.of(parts.toArray());
            assertEquals(row[1], HexFormat.of().toHexDigits(loaded.keys.hashAny(key)), name + fields);
            assertEquals(!row[2].equals("absent"), loaded.contains(key), name + fields);
            assertEquals(!row[2].equals("absent"), mapped.contains(key), name + fields);
            if (row[2].equals("inserted")) inserted.add(key);
        }
        if (hasAll && !inserted.isEmpty() && loaded.kind() != Kind.STATIC) {
            Filter rebuilt = new Filter(loaded.shape, loaded.keys, 0, Bits.zeros(loaded.shape.words()));
            inserted.forEach(rebuilt::add);
            assertArrayEquals(bitsOf(loaded), bitsOf(rebuilt), name);
        }
    }

    private static byte[] bitsOf(Filter filter) throws IOException {
        byte[] file = bytesOf(filter);
        return Arrays.copyOfRange(file, view(file).getInt(12), file.length);
    }

    private static Object key(String field, Filter filter) throws IOException {
        String type = field.split(":")[0], value = field.substring(type.length() + 1);
        Object key = switch (type) {
            case "int" -> new BigInteger(value).bitLength() < 64 ? Long.valueOf(value) : new BigInteger(value);
            case "text" -> URLDecoder.decode(value.replace("+", "%2B"), UTF_8);
            case "bytes" -> HexFormat.of().parseHex(value);
            case "uuid" -> UUID.fromString(value);
            case "ip" -> InetAddress.getByName(value);
            case "bool" -> Boolean.valueOf(value);
            case "decimal" -> new BigDecimal(value);
            case "date" -> LocalDate.parse(value);
            case "time" -> LocalDateTime.parse(value);
            case "instant" -> Instant.parse(value);
            default -> throw new AssertionError("an unknown type of key: " + field);
        };
        boolean isTimestamp = type.equals("instant") || type.equals("time") && !value.endsWith("T00:00:00");
        if (!isTimestamp || filter.keys.type != KeyType.TEXT) return key;
        assertRefused("written in many ways", () -> filter.contains(key));
        return value;
    }
}
