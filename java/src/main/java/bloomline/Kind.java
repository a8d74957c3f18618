package bloomline;

/** The kinds of filter that Java can open. More may be added. */
public enum Kind {
    /** The default. All of a key's bits are in one cache line. */
    BLOCKED,
    /** The fastest. All of a key's bits are in one word, which takes more memory, and suits rates from 0.1% up. */
    WORD,
    /** The smallest. It is read-only, and is built by the command, Rust or Python. */
    STATIC
}
