//! Both stages against the truth: random workspaces, random changes, and real copies taken at those moments.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Lists a tree with its kinds, permissions, links and contents. Secrets and ignored files are left out.
const LIST: &str = r#"PATH=/usr/bin:/bin
skip="( -name .git -o -name build -o -name .env ) -prune -o"
find . -mindepth 1 $skip -printf '%p %y %m %l\n' | sort
find . $skip -type f -exec sha1sum {} + | sort"#;
const NAMES: &[&str] = &["a", "b", "c d", "e.txt", "f.enc", "é.bin"];
const CONTENTS: &[&str] = &[
    "printf 'one\\ntwo\\n'", "printf 'one\\r\\ntwo\\r\\n'", "printf 'one\\r\\nmixed\\n'", "printf '\\0\\377'", "true",
    "seq 60000", "seq 2 60001", "seq 700000", "seq 2 700001",
];

fn path() -> impl Strategy<Value = String> + Clone {
    prop::collection::vec(prop::sample::select(NAMES), 1..=3).prop_map(|parts| parts.join("/"))
}

/// One line of shell. It may well fail, which changes nothing.
fn change() -> impl Strategy<Value = String> + Clone {
    let made = |path: &str| format!("mkdir -p \"$(dirname '{path}')\";");
    prop_oneof![
        6 => (path(), prop::sample::select(CONTENTS)).prop_map(move |(path, content)| format!("{} {content} > '{path}'", made(&path))),
        2 => (0..40usize).prop_map(|at| format!("echo more >> \"$(any f {at})\"")),
        2 => (0..40usize).prop_map(|at| format!("rm -rf \"$(any f,d,l {at})\"")),
        3 => (0..40usize, path()).prop_map(move |(at, to)| format!("{} mv -T \"$(any f,d,l {at})\" '{to}'", made(&to))),
        1 => path().prop_map(|path| format!("mkdir -p '{path}'")),
        1 => path().prop_map(|path| format!("rm -rf '{path}'; mkdir '{path}' && echo in > '{path}/a'")),
        1 => (0..40usize).prop_map(|at| format!("it=$(any d {at}) && rm -rf \"$it\" && echo flat > \"$it\"")),
        2 => (0..40usize, prop::sample::select(&[600, 644, 755, 444, 750][..])).prop_map(|(at, bits)| format!("chmod {bits} \"$(any f {at})\"")),
        1 => (0..40usize, prop::sample::select(&[700, 755, 775][..])).prop_map(|(at, bits)| format!("chmod {bits} \"$(any d {at})\"")),
        2 => (path(), path()).prop_map(|(target, path)| format!("rm -rf '{path}'; ln -s '{target}' '{path}'")),
        1 => (0..40usize).prop_map(|at| format!("sed -i 's/$/\\r/' \"$(any f {at})\"")),
        1 => Just("git add -A && git commit -qm work".to_owned()),
        1 => Just("git ls-files -z '*.txt' '*.enc' | xargs -0 rm; git checkout -q -- '*.txt'; git checkout -q -- '*.enc'".to_owned()),
        1 => Just("mkdir -p many build; for n in $(seq 40); do echo $n > many/$n; done; echo x >> build/out; echo A=1 >> .env".to_owned()),
    ]
}

fn script(changes: &[String]) -> String {
    // Picks one of the paths of some kinds.
    let any = r#"any() { find . -mindepth 1 \( -name '.*' -o -name build -o -name many \) -prune -o -type $1 -print | sort | awk -v at=$2 '{all[NR]=$0} END {if (NR) print all[at % NR + 1]; else exit 1}'; }"#;
    format!("PATH=/usr/bin:/bin\nexec 2>/dev/null >/dev/null\n{any}\n{}\ntrue\n", changes.join("\n"))
}

/// The check passes only on the tree from before, and says so if it sees the tree of the stop.
fn shop_that_lists(during_runs: &[Vec<String>]) -> Option<World> {
    let mut world = shop()?;
    let (truth, project) = (world.scratch("truth"), world.project.display().to_string());
    write(&truth.join("list"), LIST);
    let check = "sh TRUTH/list > /tmp/seen; /usr/bin/cmp -s /tmp/seen TRUTH/before && exit; /usr/bin/diff /tmp/seen TRUTH/now && echo as at the stop; exit 1";
    world.set("CORRECTIONGUY_CHECKS", check.replace("TRUTH", truth.to_str().unwrap()));
    world.set("CORRECTIONGUY_EXPOSE", truth.display()).set("CORRECTIONGUY_REVIEWER", "none");
    world.sh("git config filter.c.clean '/usr/bin/base64'; git config filter.c.smudge '/usr/bin/base64 -d'");
    write(&world.project.join(".gitattributes"), "*.txt text eol=crlf\n*.enc filter=c\n");
    // Each time a stage has been laid out and is about to start, the next of these edits is made.
    let (real, queue) = (world.scratch("bin/bwrap").canonicalize().unwrap(), world.scratch("queue"));
    during_runs.iter().zip(0..).for_each(|(changes, number)| write(&queue.join(format!("{number}")), script(changes)));
    world.sh("rm ../../bin/bwrap");
    let edit = format!(
        "for next in '{}'/*; do (cd '{project}'; sh \"$next\"; rm -f \"$next\") 2>&- </dev/null; break; done",
        queue.display()
    );
    world.program("bwrap", &format!("case \"$*\" in */truth*) {edit};; esac\nexec '{}' \"$@\"", real.display()));
    Some(world)
}

#[test]
fn both_stages_equal_real_copies_taken_at_those_moments() {
    let changes = |most| prop::collection::vec(change(), 0..most);
    let sessions = (changes(20), changes(4), changes(4), changes(8), prop::collection::vec(changes(5), 0..4));
    let cases = crate::support::variable("PROPTEST_CASES").map_or(32, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(22),
        max_shrink_iters: 60,
        failure_persistence: None,
        ..Config::default()
    };
    let held = TestRunner::new(config).run(&sessions, |(at_first, in_first_turn, by_user, by_agent, during_runs)| {
        let Some(world) = shop_that_lists(&during_runs) else { return Ok(()) };
        let run = |changes: &[String]| format!("sh '{}'", world.program("edit", &script(changes)).display());
        let copy_as = |name: &str| {
            world.sh(&format!("cp -a . ../../{name} && cd ../../{name} && sh ../truth/list > ../truth/{name}"))
        };
        world.sh(&run(&at_first));
        let agent = Agent::dated(&world, "one");
        agent.sh(&run(&in_first_turn));
        world.sh("mkdir -p ../../queue; mv ../../queue ../../held; echo > ../../truth/before; echo > ../../truth/now");
        agent.between_turns(&run(&by_user));
        world.sh("mv ../../held ../../queue");
        copy_as("before");
        agent.prompt("Go on.");
        agent.sh(&format!("{}; echo work >> .turn", run(&by_agent)));
        copy_as("now");
        agent.stop("Done.");
        let last = &listed(&world)[0]["last"];
        let result = last["result"].as_str().unwrap();
        // Either is said only once the run before the work has passed.
        prop_assert!(
            result == "passed before the change, and now fails" || result.contains("edits that someone else made"),
            "{last}"
        );
        prop_assert_eq!(&last["error"], "as at the stop");
        Ok(())
    });
    held.unwrap_or_else(|failure| panic!("{failure}"));
}
