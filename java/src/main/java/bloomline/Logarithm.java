package bloomline;

/**
 * {@code log1p} with the roundings of Rust's libm. {@code StrictMath} sums the same series in another order, and
 * its last bit would now and then give a filter of another size. Their {@code expm1} is the same.
 */
final class Logarithm {
    private static final double LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;
    private static final double C1 = 0x1.5555555555593p-1, C2 = 0x1.999999997fa04p-2, C3 = 0x1.2492494229359p-2,
            C4 = 0x1.c71c51d8e78afp-3, C5 = 0x1.7466496cb03dep-3, C6 = 0x1.39a09d078c69fp-3, C7 = 0x1.2f112df3e5244p-3;

    private Logarithm() {}

    /** For {@code x} above -1, up to 0. */
    static double log1p(double x) {
        if (x > -0x1p-53) return x;
        // 1 + x is 2^exponent * (1 + f), where 1 + f is within a factor of the root of 2 from 1.
        int exponent = 0;
        double f = x, correction = 0, sum = 1 + x;
        if (x <= -0x1.2bec5p-2) {
            exponent = (int) (Double.doubleToLongBits(sum) - 0x3fe6a09e00000000L >> 52);
            f = Math.scalb(sum, -exponent) - 1;
            correction = (x - (sum - 1)) / sum;
        }
        double halfSquare = 0.5 * f * f, s = f / (2 + f), z = s * s, w = z * z;
        double series = z * (C1 + w * (C3 + w * (C5 + w * C7))) + w * (C2 + w * (C4 + w * C6));
        return s * (halfSquare + series) + (exponent * LN2_LOW + correction) - halfSquare + f + exponent * LN2_HIGH;
    }
}
