//! Bad calls, large answers, and what a brief has no room for.

use super::*;

#[test]
fn a_bad_call_says_what_to_do_instead() {
    let world = shop(&[("src/tax.py", "tax = 7\n"), ("logo.png", "\u{0}PNG"), ("empty.py", "")]);
    let agent = stopped(&world, true);
    for (name, arguments, wanted) in [
        ("read", json!({"path": "tax.py"}), "That name is at src/tax.py"),
        ("read", json!({"path": "src"}), "This is a folder"),
        ("read", json!({"path": "logo.png"}), "binary"),
        ("read", json!({"path": "empty.py"}), "The file is empty"),
        ("read", json!({"path": "cart.py", "from": 9}), "has only 1 line"),
        ("read", json!({"path": "cart.py", "from": -1}), "`from` (integer)"),
        ("read", json!({"file": "cart.py"}), "takes `path` (string)"),
        ("read", json!({"path": "brief:nothing"}), "brief:diff"),
        ("search", json!({"pattern": "total("}), "unclosed group"),
        ("search", json!({"pattern": "(?<=a)b"}), "look-around"),
        ("search", json!({"pattern": "a", "glob": "src/{a"}), "is no glob"),
        ("list", json!({"glob": "../**"}), "out of the workspace"),
        ("history", json!({"path": "--all"}), "No commit has this path"),
        ("run", json!({"script": "ls"}), "needs --run"),
        ("grep", json!({}), "no tool `grep`"),
    ] {
        let answer = tool(&agent, name, arguments);
        assert!(answer.contains(wanted), "{name}: {answer}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let world = shop(&[]);
    let text = "naïve = 1\nend\n";
    let wide: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms =
        [format!("\u{feff}{text}").into(), text.replace('\n', "\r\n").into(), text.replace('\n', "\r").into(), wide];
    forms.iter().enumerate().for_each(|(number, bytes)| write(&world.project.join(format!("{number}.txt")), bytes));
    let agent = stopped(&world, true);
    (0..4).for_each(|number| assert_eq!(read(&agent, &format!("{number}.txt")), "1\tnaïve = 1\n2\tend\n"));
    assert_eq!(search(&agent, "^naïve = 1$").matches(".txt:1: naïve = 1\n").count(), 4);
}

/// The calls that an answer or a brief names for what it has cut.
fn named_calls(text: &str) -> Vec<Value> {
    let call = |line: &str| {
        serde_json::from_str(line.split_once("read {").map(|(_, rest)| format!("{{{rest}"))?.trim_end_matches(']')).ok()
    };
    text.lines().filter(|line| line.starts_with('[')).filter_map(call).collect()
}

/// All that these calls give, and those that their answers name.
fn fetch(agent: &Agent, mut calls: Vec<Value>) -> String {
    let mut all = String::new();
    while let Some(call) = calls.pop() {
        let answer = tool(agent, "read", call);
        assert!(answer.len() < 25_000);
        calls.extend(named_calls(&answer));
        all += &answer;
    }
    all
}

#[test]
fn a_long_answer_is_cut_and_names_the_call_for_the_rest() {
    let lines: String = (1..=3000).map(|number| format!("value number {number} of many\n")).collect();
    let world = shop(&[("long.py", &lines), ("min.js", &format!("{}needle{}", "a;".repeat(9000), "b;".repeat(9000)))]);
    (0..400).for_each(|number| write(&world.project.join(format!("data/part{}/{number}.txt", number % 2)), "value\n"));
    let agent = stopped(&world, true);
    let whole = fetch(&agent, vec![json!({"path": "long.py"})]);
    assert!((1..=3000).all(|number| whole.contains(&format!("{number}\tvalue number {number} of"))));
    let found = search(&agent, "value");
    assert!(found.lines().count() == 101 && found.ends_with("[Cut: more lines match. Narrow `pattern` or `glob`.]\n"));
    assert!(search(&agent, "needle").contains("a;needleb;") && read(&agent, "min.js").contains("[Cut: line 1 has"));
    assert!(tool(&agent, "list", json!({})).contains("[Cut: 103 more, in data/part1/ (103)"));
}

#[test]
fn the_persons_words_are_cut_last_and_all_that_is_cut_can_be_fetched() {
    let world = shop(&[]);
    let agent = Agent::dated(&world, "one");
    let wishes: String = (0..900).map(|number| format!("Keep column number {number} as it is.\n")).collect();
    agent.prompt(&wishes);
    let line = |file: usize, number: usize| format!("value_{file}_{number} = {number}");
    for file in 0..40 {
        let lines = (0..if file < 4 { 500 } else { 5 }).map(|number| line(file, number) + "\n");
        agent.write(&format!("src/part{file}.py"), &lines.collect::<String>());
    }
    agent.stop("Done.");
    let brief = &asked(&world).pop().unwrap();
    assert!(brief.len() <= 48_000 && wishes.lines().all(|wish| section(brief, "requests").contains(wish)));
    assert!((0..40).all(|file| brief.contains(&format!("src/part{file}.py (new)"))));
    let all = brief.clone() + &fetch(&agent, named_calls(section(brief, "diff")));
    assert!(
        (0..40)
            .all(|file| (0..if file < 4 { 500 } else { 5 }).all(|number| all.contains(&(line(file, number) + "\n"))))
    );
}

#[test]
fn two_briefs_begin_with_the_same_words() {
    let start = |request: &str, lookups: u32| {
        let mut world = shop(&[]);
        world.set("CORRECTIONGUY_MAX_LOOKUPS", lookups);
        let agent = Agent::dated(&world, "one");
        agent.prompt(request);
        let brief = agent.brief();
        brief[..brief.find("The agent has handed").unwrap()].to_owned()
    };
    assert_eq!(start("Round the total.", 20), start("Add a tax.", 7));
}

#[test]
fn the_last_look_up_says_so_and_later_ones_are_refused() {
    let mut world = shop(&[]);
    world.set("CORRECTIONGUY_MAX_LOOKUPS", 2);
    let calls = [(); 3].map(|()| ("read", json!({"path": "cart.py"})));
    answer(&world, &(looks_up(&world, &calls) + r#"echo '{"findings":[]}'"#));
    stopped(&world, true);
    let answers = looked_up(&world);
    assert!(answers[0].ends_with("[Look-ups left: 1.]") && answers[1].contains("rate = 500\n[That was your last"));
    assert!(answers[2].starts_with("[No look-up is left. Answer now"));
}
