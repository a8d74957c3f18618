//! `cargo bench --bench report`: measures every contender and writes the report.

fn main() -> std::process::ExitCode {
    bloomline_bench::main(bloomline_bench::options::Purpose::Report)
}
