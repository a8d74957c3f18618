/** Bloom filters that share their files with bloomline's Rust library, command and Python package. */
module bloomline {
    exports bloomline;
}
