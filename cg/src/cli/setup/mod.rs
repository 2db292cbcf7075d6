#[derive(clap::Subcommand)]
pub enum Command {}

pub(super) fn run(command: Command, _here: &super::Here) -> anyhow::Result<std::process::ExitCode> {
    match command {}
}
