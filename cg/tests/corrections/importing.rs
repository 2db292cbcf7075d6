use super::{UV, World, fixture, lines, support};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::path::Path;

const A: &str = r#"{"request":"Add it","correction":"Café first 😀"}"#;
const B: &str = r#"{"correction":"두 번째","situations":["x"],"other":1}"#;

#[test]
fn files_as_people_save_them() {
    let clean = format!("{A}\n{B}\n");
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for (name, content) in [
        ("byte order marks", format!("\u{feff}{A}\n\u{feff}{B}\n").into_bytes()),
        ("UTF-16 LE", utf16(u16::to_le_bytes)),
        ("UTF-16 BE", utf16(u16::to_be_bytes)),
        ("CRLF", clean.replace('\n', "\r\n").into_bytes()),
        ("CR", clean.replace('\n', "\r").into_bytes()),
        ("blank lines and spaces", format!("\n  {A} \t\n\n \n{B}").into_bytes()),
        ("a lost newline", format!("{A}{B}\n").into_bytes()),
        ("an array", format!("[{A}, {B}]").into_bytes()),
        ("letter case", clean.replace("\"correction\"", "\" Correction\"").into_bytes()),
    ] {
        let world = World::new();
        assert_eq!(world.import(content).code, 0, "{name}");
        assert_eq!(world.texts(), ["Café first 😀", "두 번째"], "{name}");
    }
}

#[test]
fn a_bad_line_is_named_and_the_good_ones_are_kept() {
    let long = format!("{{\"correction\":\"{}\"}}", "x".repeat(2 << 20));
    let deep = "[".repeat(9000) + &"]".repeat(9000);
    for (bad, cause) in [
        (&b"{\"correction\":\"torn"[..], "ends too early"),
        (b"correction,request", "not JSON"),
        (b"7", "not a JSON object"),
        (b"{\"request\":\"x\"}", "no \"correction\""),
        (b"{\"correction\":\" \"}", "empty"),
        (b"{\"correction\":7}", "must be text"),
        (b"{\"correction\":\"x\",\"situations\":[1]}", "list of texts"),
        (b"{\"correction\":\"caf\xe9\"}", "not UTF-8"),
        (long.as_bytes(), "limit of 1 MiB"),
        (deep.as_bytes(), "limit"),
    ] {
        let world = World::new();
        let ran = world.import([A.as_bytes(), bad, B.as_bytes()].join(&b'\n'));
        assert_eq!(ran.code, 1, "{}", ran.err);
        assert!(ran.err.contains("import.jsonl: line 2: "), "{}", ran.err);
        assert!(ran.err.contains(cause), "{}", ran.err);
        assert_eq!(world.saved().len(), 2);
    }
}

#[test]
fn a_record_appended_to_a_torn_one_is_kept() {
    let world = World::new();
    assert!(world.import(format!("{{\"correction\":\"to{B}\n")).err.contains("line 1"));
    assert_eq!(world.texts(), ["두 번째"]);
}

#[test]
fn export_round_trips_and_a_second_import_adds_nothing() {
    let first = World::new();
    let second = World::new();
    first.import(std::fs::read(fixture("recall/corrections.jsonl")).unwrap()).ok();
    first.remember("Two\n\tlines, \"quoted\" \\");
    let export = first.cg(&["export"]).ok().out;
    let before = first.saved();
    assert_eq!(export.lines().count(), 121);
    assert!(first.import(&export).ok().out.contains("Imported 0 corrections"));
    assert_eq!(first.saved(), before);
    second.cg_in(&second.project, &["import", "-"], export.as_bytes()).ok();
    assert_eq!(second.cg(&["export"]).out, export);
}

#[test]
fn situations_are_filled_in_by_a_second_import_or_by_a_model() {
    let mut world = World::new();
    world.import(lines([json!({"correction": UV}), json!({"correction": "Two spaces"})])).ok();
    world.import(lines([json!({"correction": UV, "situations": ["virtual environment"]})])).ok();
    assert_eq!(world.shown("set up a virtual environment"), [UV]);
    assert!(world.cg(&["import", "--describe"]).err.contains("needs a model"));
    world.model(r#"echo '{"items":[{"id":1,"situations":["indenting code"]},{"id":9,"situations":["x"]}]}'"#);
    assert!(world.cg(&["import", "--describe"]).ok().out.contains("Described 1 of 1"));
    assert_eq!(world.shown("fix the indent"), ["Two spaces"]);
}

fn theirs(folder: &Path, quote: &str) -> Value {
    let project = format!("cwd:{:x}", Sha256::digest(folder.to_str().unwrap()));
    json!({"at": 1_750_000_000_000u64, "about": "add a dependency", "quote": quote, "rule": "r", "host": "codex",
        "src": "live", "project": project, "origin": "interactive-user"})
}

#[test]
fn off_the_walls_records_are_recalled_where_they_were_said() {
    let world = World::new();
    let elsewhere = world.folder("../elsewhere");
    let without = |key: &str| {
        let mut record = theirs(&world.project, &format!("No {key}"));
        record.as_object_mut().unwrap().remove(key);
        record
    };
    let records = [
        theirs(&world.folder("api/v2"), "Cut HALF"),
        theirs(&elsewhere, "Said elsewhere"),
        theirs(&world.project, "Stop hook feedback: run the linter"),
        without("origin"),
        without("project"),
    ];
    support::write(&world.home.join(".otw/corrections.jsonl"), lines(records).replace("HALF", "\\ud83d"));
    let import = |folder: &Path| world.cg_in(folder, &["import", "--from", "off-the-wall"], b"").ok().out;
    assert!(import(&world.project).contains("Imported 5 corrections"));
    for folder in [&world.project, &elsewhere, &world.project] {
        assert_eq!(world.shown("add a dependency"), ["Cut \u{fffd}"]);
        assert_eq!(world.shown_in(&elsewhere, "add a dependency"), ["Said elsewhere"]);
        assert!(import(folder).contains("Imported 0 corrections"));
    }
    assert_eq!((&world.saved()[0]["at"], &world.saved()[0]["host"]), (&json!(1_750_000_000), &json!("codex")));
    assert!(world.cg(&["list"]).out.contains("3 imported but not usable"));
}

#[test]
fn forgetting_a_project_takes_what_was_imported_for_its_subfolders() {
    let world = World::new();
    let api = world.folder("api");
    support::write(&world.home.join(".otw/corrections.jsonl"), lines([theirs(&api, UV)]));
    world.cg_in(&world.folder("../elsewhere"), &["import", "--from", "off-the-wall"], b"").ok();
    assert_eq!(world.shown_in(&api, "add a dependency"), [UV]);
    assert!(world.cg(&["forget", "--project", "--yes"]).ok().out.contains("Deleted 1 correction"));
    assert!(world.shown_in(&api, "add a dependency").is_empty());
}

#[test]
fn words_said_twice_keep_their_later_date() {
    let world = World::new();
    let records = [1_700_000_000_000u64, 1_750_000_000_000].map(|at| {
        let mut record = theirs(&world.project, UV);
        record["at"] = at.into();
        record
    });
    support::write(&world.home.join(".otw/corrections.jsonl"), lines(records));
    for _ in 0..2 {
        world.cg(&["import", "--from", "off-the-wall"]).ok();
        let saved = world.saved();
        assert_eq!(json!([saved.len(), saved[0]["at"], saved[0]["times"]]), json!([1, 1_750_000_000, 2]));
    }
}

#[test]
fn a_missing_source_is_named() {
    let world = World::new();
    assert!(world.cg(&["import", "--from", "off-the-wall"]).err.contains("OTW_HOME"));
    let ran = world.cg(&["import", "absent.jsonl"]);
    assert_eq!(ran.code, 2);
    assert!(ran.err.contains("absent.jsonl"));
    assert!(!world.data().exists());
}

#[test]
fn no_secret_is_stored() {
    let world = World::new();
    let secrets = support::secrets::secrets();
    let record = |(kind, line, _): &(&str, String, String)| json!({"correction": format!("{kind}: {line}"), "request": format!("{} {line} {}", "a ".repeat(230), "b ".repeat(900)), "situations": [line]});
    world.import(lines(secrets.iter().map(record))).ok();
    let stored = world.stored();
    assert_eq!(world.saved().len(), secrets.len());
    for (kind, _, secret) in &secrets {
        assert!(!support::secrets::leaks(&stored, secret), "{kind}");
    }
}

#[test]
fn a_count_is_read_as_a_spreadsheet_writes_it_or_refused_by_name() {
    for times in [json!(2), json!(2.0), json!("2"), json!(" 2.0 ")] {
        let world = World::new();
        world.import(lines([json!({"correction": UV, "times": times, "at": "1750000000"})])).ok();
        assert_eq!((&world.saved()[0]["times"], &world.saved()[0]["at"]), (&json!(2), &json!(1_750_000_000)));
    }
    for times in [json!(2.5), json!(0), json!(-1), json!("twice"), json!(true), json!([2]), json!(1e30)] {
        let world = World::new();
        let ran = world.import(lines([json!({"correction": UV, "times": times})]));
        assert!(ran.code == 1 && ran.err.contains("\"times\" must be a whole number"), "{times}: {}", ran.err);
    }
}

#[test]
fn an_export_of_every_project_puts_each_correction_back_in_its_own() {
    let world = World::new();
    world.sh("git init -q ../blog && git init -q ../gone && git remote add origin https://git.invalid/shop");
    let [blog, gone] = ["blog", "gone"].map(|name| world.home.join(name));
    for (folder, words) in [(&world.project, "Use cents."), (&blog, "Write in Welsh."), (&gone, "Keep it short.")] {
        world.cg_in(folder, &["remember", words, "--no-rules"], b"").ok();
    }
    let export = world.cg(&["export", "--all"]).ok().out;
    world.cg(&["uninstall", "--purge", "--yes"]).ok();
    world.sh(
        "rm -rf ../gone && git clone -q . ../clone && git -C ../clone remote set-url origin https://git.invalid/shop",
    );
    world.cg_in(&blog, &["import", "-"], export.as_bytes()).ok();
    let listed = |folder: &std::path::Path, flags: &[&str]| {
        let list = world.cg_in(folder, &[&["list", "--json"], flags].concat(), b"").ok().json();
        Vec::from_iter(list["corrections"].as_array().unwrap().iter().map(|saved| saved["correction"].clone()))
    };
    assert_eq!([listed(&world.project, &[]), listed(&blog, &[])], [["Use cents."], ["Write in Welsh."]]);
    assert_eq!(listed(&world.home.join("clone"), &[]), ["Use cents."]);
    assert_eq!(listed(&blog, &["--all"]).len(), 3);
}
