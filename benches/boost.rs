//! `cargo bench --bench boost`: prints our speed over Boost.Bloom's, for tuning.

fn main() -> std::process::ExitCode {
    bloomline_bench::main(bloomline_bench::options::Purpose::Tuning)
}
