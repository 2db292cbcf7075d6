//! One process's time and peak memory, and the table of them.

use anyhow::{Result, ensure};
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Sample {
    milliseconds: f64,
    cpu_milliseconds: f64,
    mebibytes: f64,
    pub output: String,
}

pub fn run(command: &mut Command, input: &Path) -> Result<Sample> {
    command.stdin(std::fs::File::open(input)?).stdout(Stdio::piped());
    let mut output = String::new();
    let mut status = 0;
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
    let spent = |time: libc::timeval| time.tv_sec as f64 * 1000.0 + time.tv_usec as f64 / 1000.0;
    let cpu_milliseconds = spent(usage.ru_utime) + spent(usage.ru_stime);
    Ok(Sample { milliseconds, cpu_milliseconds, mebibytes: usage.ru_maxrss as f64 / unit, output })
}

#[derive(Default)]
pub struct Table(HashMap<&'static str, Vec<Sample>>);

impl Table {
    pub fn add(&mut self, row: &'static str, sample: Sample) {
        self.0.entry(row).or_default().push(sample);
    }

    /// The first row is the unit for the others.
    pub fn print(&self, rows: &[(&str, &str)]) {
        println!("| Call | Median | Multiple | Target | 90th percentile | CPU time | CPU multiple | Peak memory |");
        println!("|---|--:|--:|---|--:|--:|--:|--:|");
        let mut units = None;
        for (row, target) in rows {
            let Some(samples) = self.0.get(row) else { continue };
            let [median, slow] = [50, 90].map(|rank| percentile(samples, rank, |sample| sample.milliseconds));
            let cpu = percentile(samples, 50, |sample| sample.cpu_milliseconds);
            let peak = percentile(samples, 100, |sample| sample.mebibytes);
            let (unit, cpu_unit) = *units.get_or_insert((median, cpu));
            let multiple = median / unit;
            let cpu_multiple = cpu / cpu_unit;
            print!("| {row} | {median:.2} ms | {multiple:.1}× | {target} | {slow:.2} ms ");
            println!("| {cpu:.2} ms | {cpu_multiple:.1}× | {peak:.1} MiB |");
        }
        println!("\nA busy machine slows the first row most and so flatters the multiples. CPU time suffers less.");
        println!("On Linux a child's peak is never below its parent's, so the first row is the floor for memory.");
    }
}

fn percentile(samples: &[Sample], rank: usize, value: fn(&Sample) -> f64) -> f64 {
    let mut values: Vec<_> = samples.iter().map(value).collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * rank / 100).min(values.len() - 1)]
}
