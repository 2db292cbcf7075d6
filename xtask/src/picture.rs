//! Draws what `cg` prints for a false claim and for a rule, as a terminal would show it.

use crate::scratch::{self, Scratch};
use crate::workspace;
use anyhow::Result;
use std::path::Path;

/// Each command's arguments and exit code.
const SCENES: [(&[&str], i32); 3] = [
    (&["review", "examples/false-done.jsonl", "--reviewer", "none"], 1),
    (&["remember", "Use uv, never pip", "--deny", "pip install", "--global"], 0),
    (&["explain", "--run", "cd docs && python -m pip install sphinx"], 0),
];
const COLUMNS: usize = 112;

pub fn run(root: &Path) -> Result<()> {
    let cg = scratch::build_cg(root, "dev")?;
    let scratch = Scratch::new()?;
    // Off the PATH, `cg` would print its own full path in the commands that it suggests.
    let path = std::env::join_paths(cg.parent().into_iter().chain(["/usr/bin", "/bin"].map(Path::new)))?;
    let mut screens = Vec::new();
    for (args, code) in SCENES {
        let mut command = scratch.command(&cg);
        command.current_dir(root).env("PATH", &path).env("CLICOLOR_FORCE", "1").args(args);
        let output = scratch::output(&mut command, code)?;
        let typed: Vec<_> =
            args.iter().map(|arg| if arg.contains(' ') { format!("{arg:?}") } else { (*arg).into() }).collect();
        screens.push(format!("$ cg {}\n{output}", typed.join(" ")));
    }
    let rows: Vec<_> = screens.join("\n").lines().flat_map(rows).collect();
    let width = COLUMNS * 78 / 10 + 36;
    let height = rows.len() * 20 + 28;
    let text: String = rows
        .iter()
        .enumerate()
        .map(|(at, row)| format!("<text xml:space=\"preserve\" x=\"18\" y=\"{}\">{row}</text>\n", 28 + at * 20))
        .collect();
    let svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\" font-size=\"13\" fill=\"#e6e6e6\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"#1b1e24\"/>\n{text}</svg>\n"
    );
    workspace::write(&root.join("docs/block.svg"), svg)
}

/// One line of output as rows of SVG text, wrapped between words.
fn rows(line: &str) -> Vec<String> {
    let mut rows = vec![String::new()];
    let mut column = 0;
    let mut bold = false;
    let mut fill = "inherit";
    for (place, piece) in line.split("\x1b[").enumerate() {
        let (code, text) = piece.split_once('m').filter(|_| place > 0).unwrap_or(("0", piece));
        match code {
            "1" => bold = true,
            "2" => fill = "#9aa2ad",
            "31" => fill = "#ff6b6b",
            _ => (bold, fill) = (false, "inherit"),
        }
        for word in text.split_inclusive(' ') {
            if column + word.chars().count() > COLUMNS {
                rows.push("  ".into());
                column = 2;
            }
            column += word.chars().count();
            let word = word.replace('&', "&amp;").replace('<', "&lt;");
            let weight = if bold { "bold" } else { "normal" };
            rows.last_mut()
                .into_iter()
                .for_each(|row| *row += &format!("<tspan fill=\"{fill}\" font-weight=\"{weight}\">{word}</tspan>"));
        }
    }
    rows
}
