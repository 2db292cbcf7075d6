fn main() -> std::process::ExitCode {
    cg::main()
}
