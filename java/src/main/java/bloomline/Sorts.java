package bloomline;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.Temporal;

/**
 * What keys are made of, so that a filter can refuse those that could never match its own.
 * Both a filter's record and one key's sorts are bits 12 to 63 of the header's key settings.
 */
final class Sorts {
    private static final int WIDTH = 12, LOCAL = 16, ZONED = 28, VALUES = 40, EVERY_PART = 0xfff;
    private static final int NUMBERS = 1, TEXTS = 2, OTHERS = 3;
    private static final long TIMES = 0xffffffL << LOCAL;
    private static final String[] NAMES = {null, "numbers", "text", "values such as UUIDs or dates"};
    private static final String[] TIME_NAMES = {"dates or timestamps with no zone", "timestamps with a zone"};

    /** Bytes may stand for a value of any sort. */
    static final long BYTES = 1 << WIDTH;
    static final long NUMBER = BYTES | (long) NUMBERS << VALUES, TEXT = BYTES | (long) TEXTS << VALUES;

    private Sorts() {}

    /** Those of a key that {@link Keys} has accepted. */
    static long of(Object key) {
        if (key instanceof String || key instanceof Character) return TEXT;
        if (key instanceof Number) return NUMBER;
        if (key instanceof byte[]) return BYTES;
        if (key instanceof Tuple tuple) {
            long row = (long) tuple.parts.size() << WIDTH;
            for (int part = 0; part < tuple.parts.size(); part++) {
                long sorts = of(tuple.parts.get(part)), value = width(sorts) > 1 ? OTHERS : value(sorts, 0);
                row |= value << VALUES + 2 * part | Math.min(parts(sorts, LOCAL), 1) << LOCAL + part
                        | Math.min(parts(sorts, ZONED), 1) << ZONED + part;
            }
            return row;
        }
        int zone = key instanceof LocalDate || key instanceof LocalDateTime ? LOCAL : ZONED;
        return BYTES | (long) OTHERS << VALUES | (key instanceof Temporal ? (long) EVERY_PART << zone : 0);
    }

    static boolean isKnown(long record) {
        return width(record) <= Tuple.MOST_PARTS && record >>> VALUES >>> 2 * width(record) == 0;
    }

    /** Whether a key of the given sorts plainly fits the record, and leaves it as it is. */
    static boolean covers(long record, long given) {
        return (record & ~TIMES | given & TIMES) == 0 || record == given;
    }

    /** Passes if a key of the given sorts could match those of a filter with this record. */
    static void check(long record, long given, KeyType type, Object key) {
        checkTimes(record, given);
        int width = width(record);
        if (width != 0 && width != width(given)) {
            throw new IllegalArgumentException("this filter's keys have another number of columns (" + width
                    + "): give the columns that it was built from, in their order");
        }
        int spelt = type == KeyType.INTEGER ? NUMBERS : type == KeyType.IP || type == KeyType.UUID ? OTHERS : 0;
        for (int part = 0; part < width && type != KeyType.TEXT; part++) {
            int held = value(record, part), asked = value(given, part);
            boolean isTime = ((parts(record | given, LOCAL) | parts(record | given, ZONED)) >> part & 1) == 1;
            boolean isSpelt = !isTime && (held == TEXTS && asked == spelt || held == spelt && asked == TEXTS);
            if (held == 0 || asked == 0 || held == asked || isSpelt) continue;
            // Text that spells no value equals none, so "absent" is the right answer.
            if (given == TEXT && !Text.spellsValue(key.toString())) continue;
            throw new IllegalArgumentException("this filter holds " + NAMES[held]
                    + (width == 1 ? "" : " in column " + (part + 1)) + ", and would never find " + NAMES[asked]
                    + ": convert the keys, or build it with a key type");
        }
    }

    /** The record once a key of the given sorts is in. */
    static long withKey(long record, long given) {
        checkTimes(record, given);
        return widened(record, given, true);
    }

    /** The record of a union. That of a filter with no keys counts only for its timestamps. */
    static long united(long ours, boolean weAreEmpty, long theirs, boolean theyAreEmpty) {
        checkTimes(ours, alone(theirs, LOCAL, ZONED) << LOCAL | alone(theirs, ZONED, LOCAL) << ZONED);
        return (theyAreEmpty ? ours : weAreEmpty ? theirs : widened(ours, theirs, false)) | (ours | theirs) & TIMES;
    }

    private static long widened(long record, long given, boolean isKey) {
        if (width(record) != width(given)) return (record | given) & TIMES;
        for (int part = 0; part < width(record); part++) {
            boolean isBytes = isKey && value(given, part) == 0;
            if (!isBytes && value(given, part) != value(record, part)) record &= ~(3L << VALUES + 2 * part);
        }
        return record | given & TIMES;
    }

    private static void checkTimes(long record, long given) {
        boolean holdsZoned = (alone(record, ZONED, LOCAL) & parts(given, LOCAL)) != 0;
        if (holdsZoned || (alone(record, LOCAL, ZONED) & parts(given, ZONED)) != 0) {
            throw new IllegalArgumentException("this filter's keys have " + TIME_NAMES[holdsZoned ? 1 : 0] + ", which "
                    + TIME_NAMES[holdsZoned ? 0 : 1] + " never match: convert them");
        }
    }

    private static long alone(long sorts, int zone, int otherZone) {
        return parts(sorts, zone) & ~parts(sorts, otherZone);
    }

    private static long parts(long sorts, int zone) {
        return sorts >>> zone & EVERY_PART;
    }

    private static int width(long sorts) {
        return (int) sorts >>> WIDTH & 15;
    }

    private static int value(long sorts, int part) {
        return (int) (sorts >>> VALUES + 2 * part) & 3;
    }
}
