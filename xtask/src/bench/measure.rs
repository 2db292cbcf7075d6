//! One process's time and peak memory, and the table of them.

use anyhow::{Result, ensure};
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Sample {
    milliseconds: f64,
    mebibytes: f64,
    pub output: String,
}

pub fn run(command: &mut Command, input: &Path) -> Result<Sample> {
    command.stdin(std::fs::File::open(input)?).stdout(Stdio::piped());
    let (mut output, mut status) = (String::new(), 0);
    let started = Instant::now();
    let mut child = command.spawn()?;
    if let Some(mut stdout) = child.stdout.take() {
        stdout.read_to_string(&mut output)?;
    }
    // SAFETY: zero is valid for every field of `rusage`, both pointers are to locals, and the child is ours.
    let (reaped, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.id().try_into()?, &raw mut status, 0, &raw mut usage), usage)
    };
    let milliseconds = started.elapsed().as_secs_f64() * 1000.0;
    ensure!(reaped > 0 && status == 0, "{command:?} failed with wait status {status}");
    let unit = if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 };
    Ok(Sample { milliseconds, mebibytes: usage.ru_maxrss as f64 / unit, output })
}

#[derive(Default)]
pub struct Table(HashMap<&'static str, Vec<Sample>>);

impl Table {
    pub fn add(&mut self, row: &'static str, sample: Sample) {
        self.0.entry(row).or_default().push(sample);
    }

    /// The first row is the unit for the others.
    pub fn print(&self, rows: &[(&str, &str)]) {
        println!("| Call | Median | Multiple | Target | 90th percentile | Peak memory |\n|---|--:|--:|---|--:|--:|");
        let mut unit = None;
        for (row, target) in rows {
            let Some(samples) = self.0.get(row) else { continue };
            let mut times: Vec<_> = samples.iter().map(|sample| sample.milliseconds).collect();
            times.sort_by(f64::total_cmp);
            let (median, slow) = (times[times.len() / 2], times[times.len() * 9 / 10]);
            let multiple = median / *unit.get_or_insert(median);
            let peak = samples.iter().map(|sample| sample.mebibytes).fold(0.0, f64::max);
            println!("| {row} | {median:.2} ms | {multiple:.1}× | {target} | {slow:.2} ms | {peak:.1} MiB |");
        }
        println!("\nOn Linux a child's peak is never below its parent's, so the first row is the floor for memory.");
    }
}
