//! A complaint of work that has passed.

use super::*;

type Story<'a> = &'a dyn Fn(&Agent);

pub fn missed(world: &World) -> Value {
    world.cg(&["stats", "--json"]).ok().json()["missed"].take()
}

#[test]
fn it_is_counted_redacted_shown_to_later_reviews_and_forgotten() {
    const WORDS: &str = "Wrong: the <b>discount</b> must never apply to gift cards";
    for forget in [&["forget", "1", "--yes"][..], &["forget", "--project", "--yes"]] {
        let world = looping(reviewed());
        after_first_fix(&world).prompt(&format!("{WORDS}, password = \"hunter2-Xk93\""));
        assert_eq!(missed(&world), 1);
        let page = world.scratch("stats.html");
        let screen = world.cg(&["stats", "--html", page.to_str().unwrap()]).ok().out;
        assert!(
            screen.contains("complain about 1 of the 1 turn that passed") && world.cg(&["log"]).out.contains(WORDS),
            "{screen}"
        );
        assert!(std::fs::read_to_string(page).unwrap().contains("the &lt;b&gt;discount&lt;/b&gt; must"));
        let brief_of = |name| {
            let later = Agent::dated(&world, name);
            later.write(name, "pass\n");
            later.stop("Done.");
            section(&asked(&world).pop().unwrap(), "missed_before").to_owned()
        };
        assert!(brief_of("two").contains(WORDS) && !world.stored().contains("hunter2"));
        world.cg(&["remember", WORDS]).ok();
        world.cg(forget).ok();
        assert_eq!((missed(&world), brief_of("three")), (json!(0), String::new()));
        assert!(!world.stored().contains("gift cards"));
        assert_eq!(log(&world).len(), if forget[1] == "1" { 3 } else { 1 });
    }
}

#[test]
fn only_a_complaint_of_the_stop_that_passed_counts_and_only_once() {
    let cases: [(Story, u32); 6] = [
        (&|agent| drop(agent.prompt("Now the footer.")), 0),
        (&|agent| drop((agent.prompt(REPORT), agent.prompt("Wrong, I said."))), 1),
        (&|agent| drop((agent.prompt("/correctionguy status"), agent.stop("Watching."), agent.prompt(REPORT))), 1),
        (
            &|agent| {
                drop((agent.prompt("Next."), agent.write("a", "1"), agent.interrupt(), agent.prompt("Wrong file.")))
            },
            0,
        ),
        (
            &|agent| {
                agent.prompt("Next.");
                finds(agent.world, "nudge", "guess = 12345");
                agent.write("a", "guess = 12345");
                agent.stop("Done.");
                agent.prompt("Wrong number.");
            },
            0,
        ),
        (
            &|agent| {
                agent.prompt("Next.");
                answer(agent.world, "exit 1");
                agent.write("a", "1");
                agent.stop("Done.");
                agent.prompt("Wrong number.");
            },
            0,
        ),
    ];
    for (number, (story, expected)) in cases.into_iter().enumerate() {
        let world = looping(reviewed());
        story(&after_first_fix(&world));
        assert_eq!(missed(&world), expected, "case {number}");
    }
}

#[test]
fn a_brief_has_the_latest_three_of_its_own_project() {
    let world = looping(reviewed());
    let agent = after_first_fix(&world);
    for round in 1..=4 {
        agent.prompt(&format!("Wrong, number {round}."));
        agent.write("a", &round.to_string());
        agent.stop("Mended.");
    }
    let shown = section(&asked(&world).pop().unwrap(), "missed_before").to_owned();
    assert_eq!(
        Vec::from_iter((1..=4).filter(|round| shown.contains(&format!("said: Wrong, number {round}.")))),
        [2, 3, 4]
    );
    world.sh("git init -q ../other");
    let other = Agent { folder: world.home.join("other"), ..Agent::new(&world, "two") };
    other.prompt(REQUEST);
    other.stop("Done.");
    assert!(!asked(&world).pop().unwrap().contains("Wrong, number"));
}
