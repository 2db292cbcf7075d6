//! Reads the failing tests from each runner's own list of them.

use super::{Failure, Sort, pattern};
use crate::text;

type Reader = fn(&[&str]) -> Vec<Failure>;

pub fn read(lines: &[&str]) -> Vec<Failure> {
    let readers: [Reader; 9] = [cargo, pytest, unittest, go, vitest, jest, node_tap, node_spec, one_per_line];
    readers.iter().flat_map(|reader| reader(lines)).collect()
}

/// Each test program ends with its failures listed under a heading.
fn cargo(lines: &[&str]) -> Vec<Failure> {
    let (mut found, mut program, mut has_ended) = (Vec::new(), "", true);
    for (at, line) in lines.iter().enumerate() {
        let trimmed = line.trim_start();
        if trimmed.starts_with("Running ") && line.ends_with(')') {
            program = trimmed.split(" (").next().and_then(|start| start.rsplit(' ').next()).unwrap_or_default();
        } else if trimmed.starts_with("Doc-tests ") {
            program = "";
        } else if line.starts_with("running ") && text::ends_with_any(line, &[" test", " tests"]) {
            has_ended = false;
        } else if line.starts_with("test result: ") {
            has_ended = true;
            let list = lines[..at].iter().rev().skip(1).take_while(|line| line.starts_with("    "));
            for name in Vec::from_iter(list.filter(|_| line.contains("FAILED"))).into_iter().rev() {
                let (place, test) = name.split_once(" - ").unwrap_or((program, name));
                let test = test.rsplit_once("(line ").map_or(test, |(name, _)| name);
                found.push(Failure::new(Sort::Test, "cargo", place, test, &format!("test {} ... FAILED", name.trim())));
            }
        } else if line.starts_with("error: test failed, to rerun pass") && !has_ended {
            found.push(Failure::new(Sort::Suite, "cargo", program, line, line));
        }
    }
    found
}

fn pytest(lines: &[&str]) -> Vec<Failure> {
    let read = |line: &&str| {
        let starts = text::starts_with_any(line, &["FAILED ", "ERROR ", "SUBFAIL"]);
        let parts =
            starts.then(|| pattern!(r"^(?:FAILED|ERROR|SUBFAIL\w*(?: ?[(\[].*?[)\]])*) (\S.*)$").captures(line))??;
        let rest = parts.get(1)?.as_str();
        // A parameter may hold the dash that sets the message off.
        let is_outside_brackets = |at: &usize| !rest[..*at].contains('[') || rest[..*at].ends_with(']');
        let test = &rest[..rest.match_indices(" - ").map(|(at, _)| at).find(is_outside_brackets).unwrap_or(rest.len())];
        match test.split_once("::") {
            Some((file, name)) => Some(Failure::new(Sort::Test, "pytest", file, name, line)),
            None => test.ends_with(".py").then(|| Failure::new(Sort::Suite, "pytest", test, "", line)),
        }
    };
    // A test's own log may have such lines too.
    let start = lines.iter().rposition(|line| line.contains("= short test summary info =")).unwrap_or(0);
    lines[start..].iter().filter_map(read).collect()
}

fn unittest(lines: &[&str]) -> Vec<Failure> {
    let read = |[rule, line]: &[&str; 2]| {
        let is_heading =
            rule.starts_with("==========") && text::starts_with_any(line, &["FAIL: ", "ERROR: ", "UNEXPECTED"]);
        let parts = is_heading.then(|| pattern!(r"^[A-Z ]+: (\S+) \(([\w.]+)\)(.*)$").captures(line))??;
        let (test, case) = (&parts[1], &parts[3]);
        let owner = parts[2].strip_suffix(&format!(".{test}")).unwrap_or(&parts[2]);
        let (module, class) = owner.rsplit_once('.').unwrap_or((owner, ""));
        Some(match (module, test) {
            ("unittest.loader", _) => Failure::new(Sort::Suite, "unittest", &test.replace('.', "/"), "", line),
            (_, "setUpModule") => Failure::new(Sort::Suite, "unittest", &owner.replace('.', "/"), "", line),
            (_, "setUpClass") => Failure::new(Sort::Suite, "unittest", &module.replace('.', "/"), class, line),
            _ => {
                Failure::new(Sort::Test, "unittest", &module.replace('.', "/"), &format!("{class}.{test}{case}"), line)
            }
        })
    };
    lines.array_windows().filter_map(read).collect()
}

/// A package is named after its tests.
fn go(lines: &[&str]) -> Vec<Failure> {
    let (mut found, mut tests, mut has_panicked) = (Vec::new(), Vec::new(), false);
    for line in lines {
        if let Some(rest) = line.trim_start().strip_prefix("--- FAIL: ") {
            tests.push((rest.split(' ').next().unwrap_or(rest), line));
        } else if let Some(rest) = line.strip_prefix("FAIL\t") {
            let package = rest.split([' ', '\t']).next().unwrap_or(rest);
            // A test fails along with its subtests.
            let is_innermost = |name: &str| !tests.iter().any(|(other, _)| other.starts_with(&format!("{name}/")));
            let innermost = tests.iter().filter(|(name, _)| is_innermost(name));
            found.extend(innermost.map(|(name, line)| Failure::new(Sort::Test, "go", package, name, line)));
            found
                .extend((tests.is_empty() || has_panicked).then(|| Failure::new(Sort::Suite, "go", package, "", line)));
            (tests, has_panicked) = (Vec::new(), false);
        }
        has_panicked |= line.starts_with("panic: ");
    }
    found
}

fn vitest(lines: &[&str]) -> Vec<Failure> {
    let read = |line: &&str| {
        if line.starts_with("Vitest caught ") {
            return Some(Failure::new(Sort::Test, "vitest", "", "unhandled error", line));
        }
        let rest = line.strip_prefix(" FAIL  ")?.trim_start();
        match rest.split_once(" > ") {
            Some((file, name)) => Some(Failure::new(Sort::Test, "vitest", file, name, line)),
            None => rest.split_once(" [ ").map(|(file, _)| Failure::new(Sort::Suite, "vitest", file, "", line)),
        }
    };
    once_each(lines.iter().filter_map(read))
}

/// Its closing summary repeats each failure.
fn jest(lines: &[&str]) -> Vec<Failure> {
    let mut file = None;
    let read = |line: &&str| {
        if let Some(rest) = line.trim_start().strip_prefix("FAIL ") {
            file = Some(pattern!(r" \([\d.]+ m?s.*\)$").replace(rest, "").into_owned());
        }
        match line.strip_prefix("  ● ")? {
            "Console" => None,
            "Test suite failed to run" => Some(Failure::new(Sort::Suite, "jest", file.as_ref()?, "", line)),
            name => Some(Failure::new(Sort::Test, "jest", file.as_ref()?, name, line)),
        }
    };
    once_each(lines.iter().filter_map(read))
}

/// Details in YAML follow each result.
fn node_tap(lines: &[&str]) -> Vec<Failure> {
    let read = |(at, line): (usize, &&str)| {
        let name = line
            .trim_start()
            .strip_prefix("not ok ")?
            .trim_start_matches(char::is_numeric)
            .trim_start_matches([' ', '-']);
        let details = lines[at + 1..].iter().map(|line| line.trim()).take(12).take_while(|line| *line != "...");
        let detail = |key| details.clone().find_map(|line| text::between(line, key, "'"));
        let file = detail("location: '").unwrap_or_default();
        let counts = !name.contains(" # TODO") && detail("failureType: '") != Some("subtestsFailed");
        counts.then(|| of_node(file, name, line))
    };
    lines.iter().enumerate().filter_map(read).collect()
}

fn node_spec(lines: &[&str]) -> Vec<Failure> {
    let list = lines.iter().skip_while(|line| **line != "✖ failing tests:").copied().collect::<Vec<_>>();
    let read = |[place, line]: &[&str; 2]| {
        let name =
            pattern!(r" \([\d.]+m?s\)$").replace(line.strip_prefix("✖ ").filter(|_| !line.contains(") # "))?, "");
        Some(of_node(place.strip_prefix("test at ")?, &name, line))
    };
    list.array_windows().filter_map(read).collect()
}

/// A file that does not load fails under its own name.
fn of_node(location: &str, name: &str, line: &str) -> Failure {
    let file = location.trim_end_matches(|c: char| c.is_numeric() || c == ':');
    if !file.is_empty() && (file.ends_with(name) || name.ends_with(file)) && name.contains('.') {
        Failure::new(Sort::Suite, "node", file, "", line)
    } else {
        Failure::new(Sort::Test, "node", file, name, line)
    }
}

/// Runners that name each failure on one line, and may repeat it at the end: nextest, Bun, GoogleTest and RSpec.
fn one_per_line(lines: &[&str]) -> Vec<Failure> {
    let read = |line: &&str| {
        let line = line.trim_start();
        let (tool, pattern) = match line {
            _ if line.starts_with("FAIL [") => ("nextest", pattern!(r"^FAIL \[.*?\] (?:\(.*?\) )?(\S+) (\S+)$")),
            _ if line.starts_with("(fail) ") => ("bun", pattern!(r"^\(fail\) ()(.*?)(?: \[[\d.]+m?s\])?$")),
            _ if line.starts_with("[  FAILED  ] ") => ("gtest", pattern!(r"^\[  FAILED  \] ()(\S+\.[^\s,]+)")),
            _ if line.starts_with("rspec ") => ("rspec", pattern!(r"^rspec '?([^:\[]+)\S* # (.*)$")),
            _ => return None,
        };
        pattern.captures(line).map(|parts| Failure::new(Sort::Test, tool, &parts[1], &parts[2], line))
    };
    once_each(lines.iter().filter_map(read))
}

fn once_each(failures: impl Iterator<Item = Failure>) -> Vec<Failure> {
    let mut seen = std::collections::HashSet::new();
    failures.filter(|failure| seen.insert((failure.place.clone(), failure.name.clone()))).collect()
}
