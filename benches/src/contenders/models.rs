//! Textbook false-positive rates, to size the contenders that take no FPP.

/// k bits anywhere in a flat array.
pub fn classic(bits_per_key: f64, k: u32) -> f64 {
    let k = f64::from(k);
    (1.0 - (-k / bits_per_key).exp()).powf(k)
}

/// Parquet's split block: one bit in each of eight 32-bit lanes, with Poisson block loads.
pub fn split_block(bits_per_key: f64) -> f64 {
    let mean_load = 256.0 / bits_per_key;
    let mut chance = (-mean_load).exp();
    let mut fpp = 0.0;
    for load in 1..1000 {
        chance *= mean_load / f64::from(load);
        fpp += chance * (1.0 - (31.0_f64 / 32.0).powi(load)).powi(8);
    }
    fpp
}

/// Inverts a model by bisection.
pub fn bits_per_key_for(fpp: f64, model: impl Fn(f64) -> f64) -> f64 {
    let (mut too_few, mut enough) = (1.0, 1000.0);
    while enough - too_few > 1e-3 {
        let middle = (too_few + enough) / 2.0;
        if model(middle) > fpp {
            too_few = middle;
        } else {
            enough = middle;
        }
    }
    enough
}
