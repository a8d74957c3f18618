package bloomline;

/** What a filter's keys are. Once that is declared, a value and its text are the same key. More may be added. */
public enum KeyType {
    // Files number them in this order.

    /** Any mix of keys, each hashed as it is given: {@code 42} is not {@code "42"}. */
    UNSPECIFIED,
    /** Text. A number, a boolean, a date, an address or a UUID stands for its text. */
    TEXT,
    /** Integers. Text that spells one stands for it. */
    INTEGER,
    /** IP addresses. Text that spells one stands for it. */
    IP,
    /** UUIDs. Text that spells one stands for it, as do its 16 bytes. */
    UUID,
    /** Digests and other bytes. Text must be hexadecimal, and stands for the bytes that it spells. */
    HEX
}
