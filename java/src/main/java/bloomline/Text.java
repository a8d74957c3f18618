package bloomline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HexFormat;
import java.util.regex.Pattern;

/**
 * A key's text as the settings rewrite it. Each thread reuses one, so that lookups need not allocate.
 * A {@code read} method says whether it spells such a value, and if so replaces it with that.
 */
final class Text {
    private static final int REUSED_LENGTH = 1024;
    private static final ThreadLocal<Text> REUSED = ThreadLocal.withInitial(Text::new);
    private static final Pattern VALUE = Pattern.compile(
            "(?is)[+-]?(\\d++\\.?\\d*+|\\.\\d++)(e[+-]?\\d++)?|\\d...-\\d.*|true|false");

    private final byte[] address = new byte[16];
    private byte[] bytes = new byte[64];
    private int length;
    private Unicode unicode;
    /** The halves of the integer that was read. */
    long low, high;

    static Text digitsOf(long value) {
        Text text = REUSED.get();
        text.bytes[0] = '-';
        text.length = value < 0 ? 2 : 1;
        for (long rest = value / 10; rest != 0; rest /= 10) text.length++;
        for (int at = text.length - 1, first = value < 0 ? 1 : 0; at >= first; at--, value /= 10) {
            text.bytes[at] = (byte) ('0' + Math.abs(value % 10));
        }
        return text;
    }

    static Text rewritten(byte[] key, int settings) {
        Text text = key.length <= REUSED_LENGTH ? REUSED.get() : new Text();
        if (!text.rewriteAscii(key, settings)) {
            if (text.unicode == null) text.unicode = new Unicode();
            text.reserve(text.unicode.rewrite(key, settings));
            text.length = text.unicode.encode(text.bytes);
        }
        return text;
    }

    /** Whether a database could call this text equal to a number, a date, a boolean, a UUID or an address. */
    static boolean spellsValue(String key) {
        Text text = rewritten(Keys.utf8(key), Keys.TRIM);
        return VALUE.matcher(new String(text.bytes, 0, text.length, ISO_8859_1)).matches()
                || text.readUuid() || text.readAddress();
    }

    long hash(Hasher hasher) {
        return hasher.hash(bytes, length, 0);
    }

    private void reserve(int room) {
        if (bytes.length < room) bytes = new byte[room];
    }

    private boolean rewriteAscii(byte[] key, int settings) {
        int from = 0, to = key.length, toLower = (settings & Keys.IGNORE_CASE) == 0 ? 0 : 'a' - 'A', all = 0;
        if ((settings & Keys.TRIM) != 0) {
            while (from < to && isAsciiSpace(key[from])) from++;
            while (from < to && isAsciiSpace(key[to - 1])) to--;
        }
        reserve(length = to - from);
        for (int at = 0; at < length; at++) {
            byte next = key[from + at];
            bytes[at] = (byte) (next >= 'A' && next <= 'Z' ? next + toLower : next);
            all |= next;
        }
        return all >= 0;
    }

    static boolean isAsciiSpace(long code) {
        return code == ' ' || code >= '\t' && code <= '\r';
    }

    /** From -2^127 to 2^128 - 1. It goes in {@link #low} and {@link #high}, and the text stays. */
    boolean readInteger() {
        boolean isNegative = length > 0 && bytes[0] == '-';
        int first = isNegative || length > 0 && bytes[0] == '+' ? 1 : 0;
        low = high = 0;
        for (int at = first; at < length; at++) {
            int digit = bytes[at] - '0';
            if (digit < 0 || digit > 9 || Hasher.scale(high, 10) != 0) return false;
            long carry = Hasher.scale(low, 10);
            low = low * 10 + digit;
            carry += Long.compareUnsigned(low, digit) < 0 ? 1 : 0;
            high = high * 10 + carry;
            if (Long.compareUnsigned(high, carry) < 0) return false;
        }
        if (isNegative && (low | high) != 0) {
            low = -low;
            high = low == 0 ? -high : ~high;
            return high < 0;
        }
        return first < length;
    }

    boolean readAddress() {
        int margin = isBetween('[', ']') ? 1 : 0, read = Addresses.parse(bytes, margin, length - margin, address);
        if (read == 0) return false;
        length = Addresses.unmap(address, read);
        System.arraycopy(address, 0, bytes, 0, length);
        return true;
    }

    boolean readUuid() {
        String prefix = "urn:uuid:";
        boolean isUrn = length >= prefix.length();
        for (int at = 0; isUrn && at < prefix.length(); at++) {
            isUrn = (prefix.charAt(at) == ':' ? bytes[at] : bytes[at] | 'a' - 'A') == prefix.charAt(at);
        }
        int margin = isBetween('{', '}') ? 1 : 0, from = isUrn ? prefix.length() : margin, to = length - margin;
        return to - from == 32 && readHex(from, to, 0)
                || to - from == 36 && readHex(from, to, 1 << 8 | 1 << 13 | 1 << 18 | 1 << 23);
    }

    boolean readHex() {
        return length % 2 == 0 && readHex(0, length, 0);
    }

    /** {@code hyphens} has a bit for each place that must hold one. */
    private boolean readHex(int from, int to, long hyphens) {
        for (int at = from; at < to; at++) {
            if ((hyphens >> at - from & 1) == 1 ? bytes[at] != '-' : !HexFormat.isHexDigit(bytes[at])) return false;
        }
        length = 0;
        for (int at = from; at < to; at += 2) {
            if (bytes[at] == '-') at++;
            bytes[length++] = (byte) (HexFormat.fromHexDigit(bytes[at]) << 4 | HexFormat.fromHexDigit(bytes[at + 1]));
        }
        return true;
    }

    private boolean isBetween(char open, char close) {
        return length >= 2 && bytes[0] == open && bytes[length - 1] == close;
    }
}
