package bloomline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Java's own types as keys, and the record of what a filter's keys are made of. */
class KeysTest extends Support {
    private static final long ONE_COLUMN = 1 << 12, TWO_COLUMNS = 2 << 12, NUMBERS = 1L << 40, TEXT = 2L << 40;
    private static final LocalDate DAY = LocalDate.of(2024, 2, 29);

    @Test
    void equalValuesAreOneKey() throws IOException {
        Keys keys = Filter.create(1, 0.01).keys;
        byte[] mapped = HexFormat.of().parseHex("00000000000000000000ffff0a000001");
        for (List<?> same : List.<List<?>>of(
                List.of(-70L, -70, (short) -70, (byte) -70, BigInteger.valueOf(-70), new BigDecimal("-70.00"), new BigDecimal("-7e1")),
                List.of(0, new BigDecimal("0e-999999999"), new BigDecimal("0e999999999")),
                List.of("\u00e9", '\u00e9', "\u00e9".getBytes(UTF_8)),
                List.of(DAY, DAY.atStartOfDay()),
                List.of(Instant.EPOCH, Instant.EPOCH.atOffset(ZoneOffset.ofHours(2)), Instant.EPOCH.atZone(ZoneOffset.MIN)),
                List.of(InetAddress.getByName("10.0.0.1"), Inet6Address.getByAddress(null, mapped, 0)))) {
            same.forEach(key -> assertEquals(keys.hashAny(same.get(0)), keys.hashAny(key), key.toString()));
        }
    }

    @Test
    void aCharIsTextAndNoNumber() {
        Filter filter = Filter.create(100, 1e-6);
        filter.add('a');
        filter.add("b");
        assertTrue(filter.contains("a") && filter.contains('b'));
        assertFalse(filter.contains(97));
    }

    @Test
    void keysWithNoExactEncodingAreRefusedAndChangeNothing() throws IOException {
        Filter filter = Filter.create(100, 0.01);
        assertRefused("not a key", () -> filter.add(1.5));
        assertRefused("not a key", () -> filter.contains(2f));
        for (Object key : List.of(new Date(), List.of(1, 2), new long[1], new StringBuilder(), Tuple.of(DAY, 0.5))) {
            assertRefused("not a key", () -> filter.add(key));
            assertRefused("not a key", () -> filter.contains(key));
        }
        for (String text : List.of("\ud800", "a\udc00", "\ud800a", "\udc00\ud800", "\ud83d\ude00\ude00")) {
            assertRefused("lone surrogate", () -> filter.add(text));
            assertRefused("lone surrogate", () -> filter.contains(text));
        }
        for (Object key : List.of(BigInteger.TWO.pow(128), BigInteger.TWO.pow(127).add(BigInteger.ONE).negate(),
                new BigDecimal("1e39"), new BigDecimal("10e2147483647"))) {
            assertRefused("2^128", () -> filter.contains(key));
        }
        assertRefused(NullPointerException.class, "null is not a key", () -> filter.contains((Object) null));
        assertRefused("2 to 12", () -> Tuple.of(1));
        assertRefused("hexadecimal", () -> Filter.builder(1).keyType(KeyType.HEX).build().contains("0xc0"));
        assertArrayEquals(bytesOf(Filter.create(100, 0.01)), bytesOf(filter));
    }

    @Test
    void aFilterOfColumnsRefusesKeysThatCouldNeverMatch() throws IOException {
        Filter numbers = withRecord(ONE_COLUMN | NUMBERS, 42);
        assertTrue(numbers.contains(new BigDecimal("42.0")));
        assertFalse(numbers.contains("teapot") || numbers.contains(new byte[] {1}));
        for (Object key : List.of("42", " 1e3", "TRUE", "2024-02-29", "::1", new UUID(1, 2).toString(), '7', DAY, true)) {
            assertRefused("holds numbers", () -> numbers.contains(key));
        }
        assertRefused("number of columns (1)", () -> numbers.contains(Tuple.of(1, 2)));
        assertRefused("holds text", () -> withRecord(ONE_COLUMN | TEXT, "a").contains(1));
        assertRefused("holds text", () -> withRecord(ONE_COLUMN | TEXT, "a").containsMany(new long[1]));
        assertTrue(withRecord(ONE_COLUMN | TEXT | KeyType.INTEGER.ordinal(), "42").contains(42));

        Filter rows = withRecord(TWO_COLUMNS | NUMBERS | TEXT << 2, Tuple.of(42, "teapot"));
        assertTrue(rows.contains(Tuple.of(42, "teapot")));
        assertRefused("text in column 2", () -> rows.contains(Tuple.of(42, 42)));
        assertRefused("number of columns (2)", () -> rows.contains(new byte[1]));
    }

    @Test
    void addingWidensTheRecord() throws IOException {
        Filter rows = withRecord(TWO_COLUMNS | NUMBERS | TEXT << 2, Tuple.of(42, new byte[1]));
        assertEquals(TWO_COLUMNS | NUMBERS | TEXT << 2, recordOf(rows));
        rows.add(Tuple.of("42", "teapot"));
        assertEquals(TWO_COLUMNS | TEXT << 2, recordOf(rows));
        rows.add(Tuple.of(DAY, Instant.EPOCH));
        assertEquals(TWO_COLUMNS | 1 << 16 | 2 << 28, recordOf(rows));
        rows.add(7);
        assertEquals(1 << 16 | 2 << 28, recordOf(rows));
        assertTrue(rows.contains(7) && rows.contains(Tuple.of("42", "teapot")));
    }

    @Test
    void aUnionKeepsWhatHoldsOfBoth() throws IOException {
        Filter filter = Filter.create(100, 1e-6);
        filter.union(withRecord(ONE_COLUMN | NUMBERS, 1));
        filter.union(Filter.create(100, 1e-6));
        assertEquals(ONE_COLUMN | NUMBERS, recordOf(filter));
        filter.union(withRecord(ONE_COLUMN, new byte[1]));
        assertEquals(ONE_COLUMN, recordOf(filter));
        filter.union(withRecord(0, DAY));
        assertEquals(0xfff << 16, recordOf(filter));
    }

    @Test
    void timestampsWithAndWithoutAZoneDoNotMix() throws IOException {
        Filter dates = withRecord(0, DAY), instants = withRecord(0, Instant.EPOCH);
        assertRefused("keys have dates", () -> dates.contains(Instant.EPOCH));
        assertRefused("keys have dates", () -> dates.add(Instant.EPOCH));
        assertRefused("keys have timestamps with a zone", () -> read(bytesOf(instants)).contains(DAY));
        assertRefused("never match", () -> dates.union(instants));
        assertArrayEquals(bytesOf(withRecord(0, DAY)), bytesOf(dates));
    }

    private static Filter withRecord(long settings, Object key) throws IOException {
        Filter filter = read(withHeader(bytesOf(Filter.create(100, 1e-6)), header -> header.putLong(24, settings)));
        filter.add(key);
        return filter;
    }

    private static long recordOf(Filter filter) throws IOException {
        return view(bytesOf(filter)).getLong(24);
    }
}
