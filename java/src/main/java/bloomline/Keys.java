package bloomline;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;

/** From a key to its hash, under one filter's seed and key settings. */
final class Keys {
    static final int KEY_TYPE = 0xff, IGNORE_CASE = 1 << 8, TRIM = 1 << 9, QUICK = 1 << 10, NORMALIZE = 1 << 11;
    /** The bits of the header's key settings that change a hash. The others are {@link Sorts}. */
    static final int SETTINGS = 0xfff;
    private static final int FALSE_TAG = 1, TRUE_TAG = 2, TIMESTAMP_TAG = 5, DECIMAL_TAG = 6;

    final Hasher hasher;
    final int settings;
    final KeyType type;
    private final boolean asText, altersText;

    Keys(Hasher hasher, int settings) {
        this.hasher = hasher;
        this.settings = settings;
        type = KeyType.values()[settings & KEY_TYPE];
        asText = type == KeyType.TEXT;
        altersText = (settings & (IGNORE_CASE | TRIM | NORMALIZE)) != 0 || !asText && type != KeyType.UNSPECIFIED;
    }

    /** The names of the settings that are on. */
    List<String> flags() {
        List<String> names = List.of("ignoreCase", "trim", "quickIntegers", "normalize");
        return names.stream().filter(name -> (settings & IGNORE_CASE << names.indexOf(name)) != 0).toList();
    }

    long hash(long key) {
        return asText ? Text.digitsOf(key).hash(hasher) : hashInteger(key, key >> 63);
    }

    long hash(byte[] key) {
        return altersText && type != KeyType.HEX ? hashAltered(key) : hasher.hash(key, 0);
    }

    long hash(String key) {
        return altersText ? hashAltered(utf8(key)) : hasher.hash(utf8(key), 0);
    }

    long hashAny(Object key) {
        if (key instanceof String || key instanceof Character) return hash(key.toString());
        if (key instanceof byte[] bytes) return hash(bytes);
        if (key instanceof Long || key instanceof Integer || key instanceof Short || key instanceof Byte) {
            return hash(((Number) key).longValue());
        }
        if (key instanceof BigInteger integer) return hashWhole(integer);
        if (key instanceof BigDecimal decimal) return hashDecimal(decimal);
        if (key instanceof Tuple tuple) {
            ByteBuffer hashes = buffer(8 * tuple.parts.size());
            tuple.parts.forEach(part -> hashes.putLong(hashAny(part)));
            return hasher.hash(hashes.array(), 0);
        }
        if (key instanceof UUID uuid) {
            long high = uuid.getMostSignificantBits(), low = uuid.getLeastSignificantBits();
            return asText ? hashText(uuid) : hasher.hash(ByteBuffer.allocate(16).putLong(high).putLong(low).array(), 0);
        }
        if (key instanceof InetAddress address) {
            byte[] bytes = address.getAddress();
            int length = Addresses.unmap(bytes, bytes.length);
            return asText ? hashText(Addresses.print(bytes, length)) : hasher.hash(bytes, length, 0);
        }
        if (key instanceof Boolean is) return asText ? hashText(is) : hasher.hash(new byte[0], is ? TRUE_TAG : FALSE_TAG);
        if (key instanceof LocalDate date) return hashLocal(date.atStartOfDay());
        if (key instanceof LocalDateTime time) return hashLocal(time);
        if (key instanceof Instant time) return hashTime(time.getEpochSecond(), time.getNano(), true);
        if (key instanceof OffsetDateTime time) return hashAny(time.toInstant());
        if (key instanceof ZonedDateTime time) return hashAny(time.toInstant());
        throw new IllegalArgumentException("a " + Objects.requireNonNull(key, "null is not a key").getClass().getTypeName()
                + " is not a key: give an integer, BigDecimal, String, byte[], boolean, UUID, InetAddress, a date or "
                + "timestamp of java.time, or a Tuple of those");
    }

    /** {@code getBytes} alone would turn a lone surrogate into a question mark. */
    static byte[] utf8(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (Character.isSurrogate(text.charAt(at)) && text.codePointAt(at++) <= 0xffff) {
                throw new IllegalArgumentException("this key has no UTF-8 form: it has a lone surrogate at " + (at - 1));
            }
        }
        return text.getBytes(UTF_8);
    }

    private long hashAltered(byte[] key) {
        // No spelling of a UUID is this short, so these are its bytes.
        if (type == KeyType.UUID && key.length == 16) return hasher.hash(key, 0);
        Text text = Text.rewritten(key, settings);
        if (type == KeyType.INTEGER && text.readInteger()) return hashInteger(text.low, text.high);
        if (type == KeyType.IP) text.readAddress();
        if (type == KeyType.UUID) text.readUuid();
        if (type == KeyType.HEX && !text.readHex()) {
            throw new IllegalArgumentException(
                    "text for this filter must be an even number of hexadecimal digits, with no prefix or space");
        }
        return text.hash(hasher);
    }

    private long hashText(Object value) {
        return hasher.hash(value.toString().getBytes(UTF_8), 0);
    }

    private long hashInteger(long low, long high) {
        boolean isQuick = (settings & QUICK) != 0 && (high == low >> 63 || high == 0);
        return isQuick ? hasher.hashQuickly(low, high) : hasher.hashInteger(low, high);
    }

    private long hashWhole(BigInteger key) {
        if (key.bitLength() > (key.signum() < 0 ? 127 : 128)) throw tooLarge();
        return asText ? hashText(key) : hashInteger(key.longValue(), key.shiftRight(64).longValue());
    }

    private long hashDecimal(BigDecimal key) {
        if (key.signum() == 0) return hash(0);
        // BigDecimal's own ways to drop zeros take quadratic time, or spell out an exponent of any size.
        String digits = key.unscaledValue().toString();
        int end = digits.length();
        while (digits.charAt(end - 1) == '0') end--;
        long scale = (long) key.scale() - (digits.length() - end);
        digits = digits.substring(0, end);
        if (scale <= 0) {
            if (end - scale > 40) throw tooLarge();
            return hashWhole(new BigInteger(digits + "0".repeat((int) -scale)));
        }
        if (asText) return hashText(scale < 1000 ? key.setScale((int) scale).toPlainString() : digits + "e-" + scale);
        BigInteger narrow = end <= 40 ? new BigInteger(digits) : null;
        ByteBuffer bytes = narrow != null && narrow.bitLength() < 128
                ? putInteger(buffer(24), narrow) : buffer(end + 8).put(digits.getBytes(UTF_8));
        return hasher.hash(bytes.putLong(scale).array(), DECIMAL_TAG);
    }

    private long hashLocal(LocalDateTime time) {
        if (asText && time.toLocalTime().equals(LocalTime.MIDNIGHT)) {
            return hashText(String.format(Locale.ROOT, "%s%04d-%02d-%02d", time.getYear() < 0 ? "-" : "",
                    Math.abs(time.getYear()), time.getMonthValue(), time.getDayOfMonth()));
        }
        return hashTime(time.toEpochSecond(ZoneOffset.UTC), time.getNano(), false);
    }

    private long hashTime(long seconds, int nanoseconds, boolean isZoned) {
        if (asText) {
            throw new IllegalArgumentException("this filter holds text, and a timestamp can be written in many ways: "
                    + "format it as the filter's keys were, or build the filter with no key type");
        }
        BigInteger time = BigInteger.valueOf(seconds).multiply(BigInteger.valueOf(1_000_000_000))
                .add(BigInteger.valueOf(nanoseconds));
        return hasher.hash(putInteger(buffer(17), time).put((byte) (isZoned ? 1 : 0)).array(), TIMESTAMP_TAG);
    }

    private static ByteBuffer buffer(int length) {
        return ByteBuffer.allocate(length).order(LITTLE_ENDIAN);
    }

    private static ByteBuffer putInteger(ByteBuffer bytes, BigInteger value) {
        return bytes.putLong(value.longValue()).putLong(value.shiftRight(64).longValue());
    }

    private static IllegalArgumentException tooLarge() {
        return new IllegalArgumentException("a key that is a whole number must be from -2^127 to 2^128 - 1");
    }
}
