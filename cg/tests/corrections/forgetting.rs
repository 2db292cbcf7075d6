use super::{UV, World, lines, support};
use serde_json::json;

const PRIVATE: &str = "Never mention the Zanzibar acquisition in a changelog.";

#[test]
fn without_yes_it_only_previews() {
    let world = World::new();
    world.remember(PRIVATE);
    let before = world.stored();
    for what in ["1", "--project", "--all"] {
        let out = world.cg(&["forget", what]).ok().out;
        assert!(out.contains("would delete 1 correction"), "{out}");
        assert!(out.contains("cannot delete the coding agents' own chats"), "{out}");
    }
    assert!(world.stored() == before);
}

#[test]
fn the_text_leaves_every_file() {
    for what in ["1", "--project", "--all"] {
        let mut world = World::new();
        // From an agent's shell, so that a notice quotes it too.
        world.set("CLAUDECODE", 1).remember(PRIVATE);
        world.cg(&["remember", UV, "--request", PRIVATE]).ok();
        // An open connection keeps the write-ahead log in place.
        let db = rusqlite::Connection::open(world.store()).unwrap();
        for quote in ["mention the Zanzibar acquisition", "something else"] {
            let review = json!({"findings": [{"quote": quote}]}).to_string();
            db.execute("INSERT INTO reviews VALUES (NULL, 1, ?, ?)", [world.project.to_str().unwrap(), &review])
                .unwrap();
        }
        std::fs::write(world.data().join("store.damaged-1-1.db"), format!("{} {PRIVATE}", world.project.display()))
            .unwrap();
        world.cg(&["forget", what, "--yes"]).ok();
        let stored = world.stored();
        assert!(!stored.contains("Zanzibar"), "{what}");
        assert!(world.shown("Zanzibar changelog").is_empty(), "{what}");
        assert_eq!(stored.contains("something else"), what == "1");
        assert_eq!(world.shown("add a dependency").len(), usize::from(what == "1"));
    }
}

#[test]
fn the_index_keeps_nothing_of_it() {
    let world = World::new();
    world.import(lines([json!({"correction": PRIVATE}), json!({"correction": PRIVATE, "situations": ["news"]})])).ok();
    world.cg(&["forget", "#1", "--yes"]).ok();
    let db = rusqlite::Connection::open(world.store()).unwrap();
    let left = "SELECT (SELECT count(*) FROM postings) + documents + length FROM shelves";
    assert_eq!(db.query_row(left, [], |row| row.get::<_, i64>(0)).unwrap(), 0);
    assert!(world.cg(&["remember", UV]).out.contains("#2"), "a number is not used twice");
}

#[test]
fn other_projects_and_settings_stay() {
    let world = World::new();
    let other = world.folder("../other");
    world.config("recall_wide = true\n");
    world.remember(PRIVATE);
    world.cg_in(&other, &["remember", UV], b"").ok();
    world.cg(&["forget", "--project", "--yes"]).ok();
    assert_eq!(world.shown_in(&other, "pip"), [UV]);
    world.cg(&["forget", "--all", "--yes"]).ok();
    assert!(world.shown_in(&other, "pip").is_empty());
    assert_eq!(support::files(&world.home.join(".config")).len(), 1);
}

#[test]
fn a_wrong_command_deletes_nothing() {
    let world = World::new();
    world.remember(UV);
    for args in [&["1", "99"][..], &[], &["1", "--all"], &["--project", "--all"], &["one"]] {
        assert_eq!(world.cg(&[&["forget", "--yes"], args].concat()).code, 2, "{args:?}");
    }
    assert_eq!(world.texts(), [UV]);
}
