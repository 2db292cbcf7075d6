use super::{UV, World, lines, rows};
use serde_json::json;

/// Related requests that recall a relevant correction, and quotes for each unrelated request.
fn figures(set: &str, situations: bool, wide: bool) -> (usize, f64) {
    let mut world = World::new();
    world.set("CORRECTIONGUY_RECALL_WIDE", wide);
    let mut corrections = rows(&format!("{set}/corrections.jsonl"));
    if !situations {
        corrections.iter_mut().for_each(|row| row["situations"] = json!(null));
    }
    world.import(lines(corrections.clone())).ok();
    let mut hits = 0;
    let mut noise = 0;
    let mut unrelated = 0;
    let requests = rows(&format!("{set}/requests.jsonl"));
    for request in &requests {
        let shown = world.shown(request["text"].as_str().unwrap());
        let relevant = request["relevant"].as_array().unwrap();
        assert!(shown.len() <= 6);
        let mut wanted = corrections.iter().filter(|row| relevant.contains(&row["id"]));
        hits += usize::from(wanted.any(|row| shown.iter().any(|text| row["correction"] == *text)));
        if relevant.is_empty() {
            noise += shown.len();
            unrelated += 1;
        }
    }
    let related = requests.len() - unrelated;
    let noise = noise as f64 / unrelated as f64;
    println!("{set}, situations {situations}, wide {wide}: {hits}/{related} recalled, {noise:.2} quotes of noise");
    (hits, noise)
}

#[test]
fn recall_figures() {
    let sets = [("recall", 36, 24), ("recall/firmware", 22, 11), ("recall/game", 16, 15), ("recall/genomics", 22, 14)];
    for (set, situations, least) in
        sets.into_iter().flat_map(|(set, with, without)| [(set, true, with), (set, false, without)])
    {
        let (hits, noise) = figures(set, situations, false);
        assert!(hits >= least, "{set}: {hits}, {noise}");
        assert!(noise <= 0.8, "{set}: {hits}, {noise}");
        let wide = figures(set, situations, true);
        assert!(wide.0 >= hits, "the wide bar shows more");
        assert!(wide != (hits, noise), "the wide bar shows more");
    }
}

#[test]
fn a_project_is_its_subfolders_and_worktrees_and_nothing_else() {
    let world = World::new();
    world.remember(UV);
    world.sh("git worktree add -q ../tree");
    for folder in ["src/deep", "../tree", "../tree/src"] {
        assert_eq!(world.shown_in(&world.folder(folder), "add a dependency"), [UV], "{folder}");
    }
    for folder in ["../other", ".."] {
        assert!(world.shown_in(&world.folder(folder), "add a dependency").is_empty(), "{folder}");
    }
}

#[test]
fn folder_scope_recalls_where_it_was_said() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_SCOPE", "folder");
    let api = world.folder("api");
    let web = world.folder("web");
    world.cg_in(&api, &["remember", UV], b"").ok();
    assert_eq!(world.shown_in(&api, "add a dependency"), [UV]);
    assert!(world.shown_in(&web, "add a dependency").is_empty());
    world.cg_in(&web, &["remember", UV], b"").ok();
    assert_eq!(world.shown_in(&web, "add a dependency"), [UV]);
}

#[test]
fn any_shape_of_prompt_is_searched() {
    let world = World::new();
    // Found by its own words, though the request says nothing.
    world.cg(&["remember", UV, "--request", "ok"]).ok();
    let paste: String = (0..4000).map(|n| format!("frame{n} in unit{n}\n")).collect();
    for prompt in [
        "/plan add a dependency".to_owned(),
        "remove that package".to_owned(),
        "\"dependency\" AND NOT (* OR -x) NEAR/2 '; --".to_owned(),
        format!("Add the missing dependency:\n{paste}"),
        format!("{paste}Add the missing dependency"),
        "<ide_opened_file>The user opened a.py</ide_opened_file>\nadd a dependency".to_owned(),
    ] {
        assert_eq!(world.shown(&prompt), [UV], "{prompt:.60}");
    }
    for prompt in ["", "???", "/plan", &paste, "<task-notification>add a dependency</task-notification>"] {
        assert!(world.shown(prompt).is_empty(), "{prompt:.60}");
    }
}

#[test]
fn a_tie_goes_to_the_newest() {
    let world = World::new();
    world.import(lines((1..=9).map(|n| json!({"correction": format!("Indent with {n} spaces")})))).ok();
    assert_eq!(world.shown("indent")[..2], ["Indent with 9 spaces", "Indent with 8 spaces"]);
}

#[test]
fn the_same_words_strengthen_one_correction() {
    let world = World::new();
    world.remember(UV);
    let again =
        world.cg(&["remember", "use uv to add a  dependency, never pip", "--request", "Set up the linter"]).ok();
    assert!(again.out.starts_with("Strengthened #1"));
    assert_eq!((world.texts(), &world.saved()[0]["times"]), (vec![UV.to_owned()], &json!(2)));
    assert_eq!(world.shown("linter"), [UV]);
}

#[test]
fn a_large_store_finds_the_first_and_the_last() {
    let world = World::new();
    let filler = (0..4200).map(|n| json!({"correction": format!("Rule {n}")}));
    let ends = [json!({"correction": UV}), json!({"correction": "Walruses need timeouts"})];
    world.import(lines([ends[0].clone()].into_iter().chain(filler).chain([ends[1].clone()]))).ok();
    assert_eq!(world.shown("add a dependency"), [UV]);
    assert_eq!(world.shown("walrus"), ["Walruses need timeouts"]);
}

#[test]
fn looking_changes_nothing() {
    let mut world = World::new();
    assert!(world.cg(&["list"]).ok().out.contains("nothing saved"));
    assert!(world.shown("pip").is_empty());
    assert!(!world.data().exists());
    world.remember(UV);
    let before = world.stored();
    assert_eq!((world.shown("pip").len(), world.saved().len()), (1, 1));
    assert!(world.stored() == before);
    world.set("CORRECTIONGUY_RECALL", "off");
    assert!(world.cg(&["explain", "pip"]).ok().out.contains("`recall` setting is off"));
}

#[test]
fn escapes_never_reach_the_terminal() {
    let mut world = World::new();
    // Otherwise the output stream would strip them, and hide a leak.
    world.set("CLICOLOR_FORCE", 1);
    let mut output = world.cg(&["remember", "Use \x1b]0;title\x07tabs\x1b[2J \u{202e}always"]).ok().out;
    for args in [&["list"][..], &["explain", "tabs"], &["forget", "1"], &["export"]] {
        output += &world.cg(args).ok().out;
    }
    assert_eq!(output.matches("Use tabs always").count(), 5, "{output:?}");
}
