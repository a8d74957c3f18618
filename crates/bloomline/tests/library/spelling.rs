//! Integers as spreadsheets rewrite them.

use bloomline::plumbing::rewritten_integer;

#[test]
fn whole_numbers_are_read_and_rounding_is_noticed() {
    for (text, value, may_be_rounded) in [
        ("1001.0", 1001, false),
        ("-7,00", -7, false),
        ("1001.000", 1001, false),
        ("1.001E+03", 1001, false),
        ("1.001000e+03", 1001, false),
        ("1.0000001E7", 10_000_001, false),
        ("1E+3", 1000, true),
        ("1,23457E+15", 1_234_570_000_000_000, true),
        ("9007199254740992.0", 1 << 53, true),
    ] {
        let number = rewritten_integer(text.as_bytes()).expect(text);
        assert_eq!(number, (value, may_be_rounded), "{text}");
    }
}

#[test]
fn anything_else_is_not() {
    for text in [
        "1001", "1.5", "1.000", "12,000", "1.0.0", "12e4", "1.25E+1", "1E+99", "1E-3", "1.0E-3",
        "-.0", "1.",
    ] {
        assert!(rewritten_integer(text.as_bytes()).is_none(), "{text}");
    }
}
