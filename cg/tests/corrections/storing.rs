use super::support::{self, CG};
use super::{UV, World, fixture, lines};
use serde_json::json;
use std::fs;
use std::process::Stdio;

fn many(count: usize) -> String {
    lines((0..count).map(|n| json!({"correction": format!("Rule number {n}")})))
}

fn is_sound(world: &World) -> bool {
    let db = rusqlite::Connection::open(world.store()).unwrap();
    let indexed = "SELECT (SELECT count(*) FROM corrections) = (SELECT sum(documents) FROM shelves)";
    db.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap() == "ok"
        && db.query_row(indexed, [], |row| row.get(0)).unwrap()
}

#[test]
fn sixteen_writers_lose_nothing() {
    let world = &World::new();
    std::thread::scope(|scope| {
        for writer in 0..16 {
            scope.spawn(move || {
                for round in 0..4 {
                    world.remember(&format!("Writer w{writer}x{round}"));
                    assert!(world.shown(&format!("w{writer}x{round}")).contains(&format!("Writer w{writer}x{round}")));
                }
            });
        }
    });
    assert_eq!(world.saved().len(), 64);
    assert!(is_sound(world));
}

#[test]
fn a_kill_at_any_moment_loses_nothing_that_was_confirmed() {
    let world = World::new();
    let file = world.scratch("many.jsonl");
    support::write(&file, many(300));
    for round in 0..30 {
        let args = if round % 2 == 0 { ["import", file.to_str().unwrap()] } else { ["remember", UV] };
        let mut child = world.command(CG).args(args).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(round * round * 150));
        child.kill().unwrap();
        child.wait().unwrap();
        world.remember(&format!("Confirmed {round}"));
    }
    world.import(many(300)).ok();
    let count = |start: &str| world.texts().iter().filter(|text| text.starts_with(start)).count();
    assert_eq!((count("Confirmed"), count("Rule"), is_sound(&world)), (30, 300, true));
}

#[test]
fn a_full_disk_is_reported_and_costs_nothing_saved() {
    let world = World::new();
    world.remember(UV);
    support::write(&world.scratch("many.jsonl"), many(2000));
    // A limit on file size fails a write as a full disk does.
    let said = world.sh(&format!("trap '' XFSZ; ulimit -f 200; '{CG}' import ../../many.jsonl 2>&1; echo exit $?"));
    assert!(said.contains("store.db"), "{said}");
    assert!(said.ends_with("exit 2\n"), "{said}");
    assert_eq!(world.texts(), [UV]);
    assert!(is_sound(&world));
}

#[test]
#[cfg(unix)]
fn a_read_only_home_still_recalls_and_refuses_to_save() {
    let world = World::new();
    world.remember(UV);
    // Root ignores modes, so it runs a copy of the program as another user.
    let is_root = rustix::process::geteuid().is_root();
    let copy = world.scratch("cg");
    world.sh(&format!("cp '{CG}' ../../cg && chmod -R a+rX ../.. && chmod -R a-w ../.local"));
    let run = |args: &[&str]| {
        let mut command = world.command(&copy);
        if is_root {
            std::os::unix::process::CommandExt::uid(&mut command, 65534);
        }
        command.args(args);
        support::run(command, b"")
    };
    let recalled = run(&["explain", "pip"]);
    let refused = run(&["remember", "Tabs"]);
    world.sh("chmod -R u+w ../.local");
    assert!(recalled.ok().out.contains(UV));
    assert_eq!(refused.code, 2, "{}", refused.err);
    assert!(refused.err.contains("correctionguy/store."), "{}", refused.err);
    assert_eq!(world.texts(), [UV]);
}

#[test]
fn a_damaged_store_is_set_aside_and_reported_once() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[..100].fill(b'x'), |bytes| bytes.truncate(6000), |bytes| bytes[4096..].fill(0xee)];
    for damage in damages {
        let world = World::new();
        world.remember(UV);
        let mut bytes = fs::read(world.store()).unwrap();
        damage(&mut bytes);
        fs::write(world.store(), &bytes).unwrap();
        let saved = world.cg(&["remember", "Tabs"]).ok();
        assert!(saved.err.contains("damaged"), "{}", saved.err);
        assert!(saved.err.contains("set aside"), "{}", saved.err);
        assert!(support::files(&world.data()).iter().any(|path| fs::read(path).unwrap() == bytes));
        assert_eq!(world.cg(&["remember", "Spaces"]).ok().err, "");
        assert_eq!(world.texts(), ["Tabs", "Spaces"]);
    }
}

#[test]
fn reading_a_damaged_store_says_so() {
    let world = World::new();
    support::write(&world.store(), "not a database, but long enough to look at ".repeat(20));
    let ran = world.cg(&["list"]);
    assert_eq!(ran.code, 2, "{}", ran.err);
    assert!(ran.err.contains("store.db is damaged"), "{}", ran.err);
}

#[test]
fn a_newer_store_is_left_alone() {
    let world = World::new();
    world.remember(UV);
    rusqlite::Connection::open(world.store()).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = fs::read(world.store()).unwrap();
    for args in [&["remember", "Tabs"][..], &["list"], &["forget", "--all", "--yes"]] {
        let ran = world.cg(args);
        assert_eq!(ran.code, 2, "{}", ran.err);
        assert!(ran.err.contains("newer Correction Guy"), "{}", ran.err);
    }
    assert!(fs::read(world.store()).unwrap() == before);
}

/// This fails too if the search terms change with no migration that rebuilds the index.
#[test]
fn a_store_of_each_format_still_works() {
    let samples = support::files(&fixture("stores"));
    assert!(!samples.is_empty());
    for sample in samples {
        let world = World::new();
        support::write(&world.store(), fs::read(sample).unwrap());
        let db = rusqlite::Connection::open(world.store()).unwrap();
        for table in ["corrections", "shelves", "reviews"] {
            db.execute(&format!("UPDATE {table} SET project = ?"), [world.project.to_str()]).unwrap();
        }
        assert_eq!(world.shown("which library?"), [UV]);
        assert_eq!(world.shown("로그를 추가해줘"), ["로그는 영어로 써"]);
        world.cg(&["forget", "1", "2", "--yes"]).ok();
        assert_eq!(db.query_row("SELECT count(*) FROM postings", [], |row| row.get::<_, i64>(0)).unwrap(), 0);
    }
}

#[test]
#[cfg(unix)]
fn files_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    world.sh(&format!("umask 0; CLAUDECODE=1 '{CG}' remember Tabs; '{CG}' forget 1 --yes"));
    for file in support::files(&world.data()) {
        for path in [&file, file.parent().unwrap()] {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        }
    }
}

/// Release 1 kept no evidence with an override, and called each one lasting.
#[test]
fn format_1_keeps_every_field_and_number_and_its_overrides_do_not_stand() {
    let world = World::new();
    support::write(&world.store(), fs::read(fixture("stores/format-1.db")).unwrap());
    let db = rusqlite::Connection::open(world.store()).unwrap();
    db.execute("UPDATE corrections SET project = ?", [world.project.to_str()]).unwrap();
    db.execute_batch(
        "UPDATE corrections SET origin = 'override', id = 7 WHERE id = 2; UPDATE sqlite_sequence SET seq = 9",
    )
    .unwrap();
    let sql = "SELECT json_group_array(json_array(id, project, folders, text, fingerprint, request, situations, host, origin, at, \
        times, lasting, retired_by)) FROM corrections";
    let rows = || db.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
    let before = rows();
    assert_eq!(world.saved()[1]["lasting"], true);
    assert_eq!(rows(), before);
    assert_eq!(db.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0)).unwrap(), 4);
    let start = world.hook("claude", "SessionStart", &json!({"session_id": "s", "cwd": world.project})).to_string();
    assert!(start.contains(UV));
    assert!(!start.contains("로그"));
    assert!(world.cg(&["remember", "Tabs"]).ok().out.contains("#10"));
}

/// Release 1 took a repository at the user's home for the project of every folder below it.
#[test]
fn a_correction_that_was_filed_under_a_repository_of_dotfiles_holds_where_it_was_said() {
    let world = World::new();
    let (said_in, other) = (world.folder("../notes"), world.folder("../other"));
    support::write(&world.store(), fs::read(fixture("stores/format-1.db")).unwrap());
    let db = rusqlite::Connection::open(world.store()).unwrap();
    let mark = format!("cwd:{:x}", <sha2::Sha256 as sha2::Digest>::digest(said_in.to_str().unwrap()));
    let home = said_in.parent().unwrap().to_str().unwrap();
    db.execute("UPDATE corrections SET project = ?, folders = ?", [home, &mark]).unwrap();
    assert_eq!(world.shown_in(&said_in, "add a dependency"), [UV]);
    assert!(world.shown_in(&other, "add a dependency").is_empty());
}

#[test]
fn format_2_keeps_every_row() {
    let world = World::new();
    support::write(&world.store(), fs::read(fixture("stores/format-2.db")).unwrap());
    let db = rusqlite::Connection::open(world.store()).unwrap();
    let rows_of = |table: &str| {
        let mut query = db.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let columns = 0..query.column_count();
        let row = |row: &rusqlite::Row| columns.clone().map(|at| row.get::<_, rusqlite::types::Value>(at)).collect();
        query.query_map([], row).unwrap().collect::<Result<Vec<Vec<_>>, _>>().unwrap()
    };
    let mut tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
    let tables: Vec<String> = tables.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    let before: Vec<_> = tables.iter().map(|table| rows_of(table)).collect();
    assert!(world.cg(&["list", "--all"]).ok().out.contains(UV));
    assert_eq!(db.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0)).unwrap(), 4);
    for (table, rows) in tables.iter().zip(before).filter(|(table, _)| *table != "revision") {
        assert_eq!(rows_of(&table.replace("signs", "identities")), rows, "{table}");
    }
}

#[test]
fn a_migration_that_fails_changes_nothing_and_a_store_that_cannot_be_migrated_is_still_read() {
    let world = World::new();
    support::write(&world.store(), fs::read(fixture("stores/format-1.db")).unwrap());
    let db = rusqlite::Connection::open(world.store()).unwrap();
    db.execute_batch("CREATE TABLE revision (in_the_way)").unwrap();
    assert_eq!(world.cg(&["remember", "Tabs"]).code, 2);
    assert!(db.prepare("SELECT rules FROM corrections").is_err());
    db.execute_batch("DROP TABLE revision").unwrap();
    fs::remove_file(world.data().join("store.lock")).unwrap();
    fs::create_dir(world.data().join("store.lock")).unwrap();
    assert!(world.cg(&["list", "--all"]).ok().out.contains(UV));
}
