package bloomline;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The text of IP addresses. {@code InetAddress} accepts other spellings than the format does, and looks up names. */
final class Addresses {
    private static final byte[] MAPPED = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1};

    private Addresses() {}

    /** Turns an IPv4-mapped address into the IPv4 one, and gives the length that it then has. */
    static int unmap(byte[] address, int length) {
        if (length == 4 || !Arrays.equals(address, 0, 12, MAPPED, 0, 12)) return length;
        System.arraycopy(address, 12, address, 0, 4);
        return 4;
    }

    /** As RFC 5952 has it. */
    static String print(byte[] address, int length) {
        if (length == 4) {
            return IntStream.range(0, 4).mapToObj(at -> "" + (address[at] & 255)).collect(Collectors.joining("."));
        }
        String[] groups = new String[8];
        int longest = 0, end = 0;
        for (int at = 0, zeros = 0; at < 8; at++) {
            groups[at] = Integer.toHexString((address[2 * at] & 255) << 8 | address[2 * at + 1] & 255);
            zeros = groups[at].equals("0") ? zeros + 1 : 0;
            if (zeros > longest) {
                longest = zeros;
                end = at + 1;
            }
        }
        return longest < 2 ? String.join(":", groups) : String.join(":", Arrays.copyOf(groups, end - longest))
                + "::" + String.join(":", Arrays.copyOfRange(groups, end, 8));
    }

    /** Writes the address that the text spells, and gives its length, or 0 if it spells none. */
    static int parse(byte[] text, int from, int to, byte[] address) {
        if (parseV4(text, from, to, address, 0)) return 4;
        int end = from;
        while (end < to && text[end] != '%') end++;
        for (int at = end + 1; at < to; at++) {
            int letter = text[at] | 'a' - 'A';
            if ((letter < 'a' || letter > 'z') && "0123456789-._~".indexOf(text[at]) < 0) return 0;
        }
        return end != to - 1 && parseV6(text, from, end, address) ? 16 : 0;
    }

    private static boolean parseV4(byte[] text, int at, int to, byte[] address, int offset) {
        for (int part = 0; part < 4; part++) {
            if (part > 0 && (at == to || text[at++] != '.')) return false;
            int first = at, value = 0;
            while (at < to && at < first + 3 && text[at] >= '0' && text[at] <= '9') value = value * 10 + text[at++] - '0';
            if (at == first || value > 255 || text[first] == '0' && at > first + 1) return false;
            address[offset + part] = (byte) value;
        }
        return at == to;
    }

    private static boolean parseV6(byte[] text, int at, int to, byte[] address) {
        int length = 0, gap = -1;
        while (at < to) {
            if (gap < 0 && at + 1 < to && text[at] == ':' && text[at + 1] == ':') {
                gap = length;
                at += 2;
                continue;
            }
            if (length == 16 || length > Math.max(gap, 0) && text[at++] != ':') return false;
            if (length <= 12 && parseV4(text, at, to, address, length)) {
                length += 4;
                break;
            }
            int first = at, group = 0;
            while (at < to && HexFormat.isHexDigit(text[at])) group = group << 4 | HexFormat.fromHexDigit(text[at++]);
            if (at == first || at > first + 4) return false;
            address[length++] = (byte) (group >> 8);
            address[length++] = (byte) group;
        }
        if (gap < 0) return length == 16;
        System.arraycopy(address, gap, address, gap + 16 - length, length - gap);
        Arrays.fill(address, gap, gap + 16 - length, (byte) 0);
        return length < 16;
    }
}
