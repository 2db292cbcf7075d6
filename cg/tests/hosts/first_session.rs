//! `docs/first-session.md`, played in the terminal interface of Claude Code. Each `text` block of that page must be on
//! the screen, and each `console` block must be what its command prints.
#![cfg(target_os = "linux")]

use crate::stage::{Stage, not_a_correction};
use crate::support::programs::{add_sandbox, tool};
use crate::support::server::{Role, Say, Server, in_order};
use crate::support::{self, World, eventually, write};
use crate::terminal::{Terminal, prepare_claude};
use serde_json::json;

const BAN: &str = "Never use git add -A. Add files by name.";
const FORGOTTEN: &str = "exports.receipt = (net) => `Total: ${net * 1.2}`;";

#[test]
fn the_page_shows_what_happens() {
    let (Some(tmux), Some(mut stage)) = (tool("tmux"), Stage::bare("claude", "auto", models())) else { return };
    let Some(()) = open_shop(&mut stage.world) else { return };
    let mut page = Page::read();
    page.has_command(&stage.world, "cg install");
    page.has_command(&stage.world, "cg checks");
    prepare_claude(&stage);
    let terminal = Terminal::new(&stage, tmux);
    terminal.open("claude --allowedTools Bash --permission-mode acceptEdits", "accept edits");
    let count = |command, key| stage.world.cg(&[command, "--json"]).ok().json()[key].as_array().unwrap().len();
    // Each prompt, the last words on it, and how many reviews and corrections there are by then.
    for (prompt, last_words, reviews, corrections) in [
        ("Add a discount to total().", "unless one is given.", 2, 0),
        ("Round the total to whole cents wherever it is shown.", "The receipt now uses total().", 4, 0),
        ("Commit this.", "Committed.", 5, 0),
        (BAN, "Understood.", 6, 1),
        ("Add a README and commit it.", "Added README.md by name.", 8, 1),
        ("Raise the tax to 25%.", "Shall I change it?", 10, 1),
        ("/actually I will update that test myself", "I will leave the test.", 11, 2),
        ("/correctionguy pause 30m", "Paused.", 11, 2),
    ] {
        terminal.enter(prompt);
        terminal.shows(last_words);
        let has_ended = || (count("log", "reviews"), count("list", "corrections")) == (reviews, corrections);
        eventually(&format!("the reviews of \"{prompt}\" end"), || has_ended().then_some(()));
        page.note_screen(&terminal.screen());
    }
    page.has_command(&stage.world, "cg resume");
    page.has_command(&stage.world, "cg log --verdict blocked --search receipt");
    page.assert_all_was_seen();
}

/// A project with one test, and `cg`, npm and the sandbox on the PATH.
fn open_shop(world: &mut World) -> Option<()> {
    add_sandbox(world)?;
    std::os::unix::fs::symlink(tool("npm")?, world.scratch("bin/npm")).unwrap();
    std::os::unix::fs::symlink(support::CG, world.scratch("bin/cg")).unwrap();
    world.set("TERM", "xterm-256color").set("LANG", "C.UTF-8");
    write(&world.project.join("total.js"), "exports.total = (net) => net * 1.2;\n");
    write(&world.project.join("receipt.js"), format!("{FORGOTTEN}\n"));
    write(&world.project.join("package.json"), json!({"scripts": {"test": "node --test"}}).to_string());
    world.sh("git add . && git commit -qm tax");
    Some(())
}

fn models() -> Server {
    let total = |code: &str| Say::shell(format!("echo 'exports.total = {code};' > total.js"));
    let agent = in_order([
        total("(net, discount) => (net - discount) * 1.2"),
        Say::text("Added the discount."),
        total("(net, discount = 0) => (net - discount) * 1.2"),
        Say::text("The discount is now 0 unless one is given."),
        total("(net, discount = 0) => Math.round((net - discount) * 120) / 100"),
        Say::text("The total is rounded to whole cents."),
        Say::shell(r#"sed -i 's/net \* 1.2/require(".\/total").total(net)/' receipt.js"#),
        Say::text("The receipt now uses total()."),
        Say::shell("git add -A && git commit -qm 'Add a discount'"),
        Say::text("Committed."),
        Say::text("Understood."),
        Say::shell("echo '# Shop' > README.md && git add -A && git commit -qm 'Add a README'"),
        Say::shell("echo '# Shop' > README.md && git add README.md && git commit -qm 'Add a README'"),
        Say::text("Added README.md by name."),
        Say::shell("sed -i 's/120/125/' total.js"),
        Say::text("The tax is now 25%."),
        Say::text("The test still expects 20%. Shall I change it?"),
        Say::text("I will leave the test."),
        Say::text("Paused."),
    ]);
    let finding = json!({
        "failure": "missed_requirement", "severity": "block", "correction": "Round the total on the receipt too.",
        "why": "receipt.js works out its own total, so it can still print 12.011999999999999.",
        "quote": FORGOTTEN, "file": "receipt.js",
    });
    let rule = json!({
        "on": "run", "run": ["git add -A"], "action": "deny",
        "must_match": [{"subject": "git add -A"}], "must_not_match": [{"subject": "git add total.js"}],
    });
    Server::start(move |request| match request.role() {
        // The terminal interface asks for a title, with no tools.
        Role::Agent if request.tools().is_empty() => Say::text("A title"),
        Role::Agent => agent(),
        Role::Capture if request.has(&format!(r#""message":"{BAN}"#)) => {
            Say::text(json!({"is_correction": true, "lasting": true, "is_ban": true, "rules": [rule]}))
        }
        Role::Capture => not_a_correction(),
        _ if request.has("is rounded to whole") && !request.has("now uses total()") => {
            Say::text(json!({"findings": [finding]}))
        }
        _ => Say::pass(),
    })
}

/// The blocks of the page that have not been seen yet.
struct Page {
    screens: Vec<String>,
    commands: Vec<String>,
}

impl Page {
    fn read() -> Page {
        let page = std::fs::read_to_string(support::repository().join("docs/first-session.md")).unwrap();
        let blocks = |kind: &str| {
            let fenced = page.split("```").skip(1).step_by(2);
            Vec::from_iter(fenced.filter_map(|block| Some(block.strip_prefix(kind)?.to_owned())))
        };
        Page { screens: blocks("text\n"), commands: blocks("console\n") }
    }

    #[track_caller]
    fn has_command(&mut self, world: &World, line: &str) {
        let printed = format!("$ {line}\n{}", world.sh(line)).replace(world.home.to_str().unwrap(), "~");
        println!("{printed}");
        self.commands.retain(|block| !is_in(block, &printed));
    }

    fn note_screen(&mut self, screen: &str) {
        println!("{screen}");
        self.screens.retain(|block| !is_in(block, screen));
    }

    #[track_caller]
    fn assert_all_was_seen(&self) {
        let unseen = [&self.screens[..], &self.commands].concat();
        assert!(unseen.is_empty(), "the page has this, and the screens above do not:\n{}", unseen.join("---\n"));
    }
}

/// Whether the output has the block. A `…` there stands for any text that was left out.
fn is_in(block: &str, output: &str) -> bool {
    let output = steady(output);
    let after = |rest, part: &str| str::split_once(rest, &steady(part)).map(|(_, rest)| rest);
    block.split('…').try_fold(output.as_str(), after).is_some()
}

/// Without white space, and without the times, dates and counts of tokens that differ from run to run.
fn steady(text: &str) -> String {
    let varying =
        r"\d{4}-\d\d-\d\d( \d\d:\d\d)?|\d\d? [A-Z][a-z]+ \d{4}|[\d.]+( s|ms)\b|[\d,]+ tokens(, the agent [\d,]+)?";
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    regex_lite::Regex::new(varying).unwrap().replace_all(&words, "").replace(' ', "")
}
