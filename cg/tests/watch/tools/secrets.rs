//! What the tools never show.

use super::*;
use crate::support::secrets::{leaks, secrets};

#[test]
fn no_secret_file_is_seen_by_any_way_to_it() {
    for is_followed in [true, false] {
        let committed = [".env.test", "certs/server.key", "config/secrets.yml"].map(|name| (name, "a canary\n"));
        let world = shop(
            &[&committed[..], &[(".env.example", "PORT=80\n"), (".gitignore", ".env\nlocal\ndump.sql\nbuild\n")]]
                .concat(),
        );
        let others = [
            ".env", "local/notes.txt", "dump.sql", "build/.env", "node_modules/a/.npmrc", "../diary.txt", ".git/notes",
        ];
        others.iter().for_each(|name| write(&world.project.join(name), "a canary\n"));
        let links = [
            ("env.txt", ".env"),
            ("up", ".."),
            ("diary.txt", "../diary.txt"),
            ("notes", "local"),
            ("vendor", ".."),
            ("node_modules/a/key.js", "../../certs/server.key"),
            ("node_modules/root", ".."),
        ];
        links.iter().for_each(|(link, target)| std::os::unix::fs::symlink(target, world.project.join(link)).unwrap());
        let agent = stopped(&world, is_followed);

        let through_links = [
            "env.txt", "up/diary.txt", "diary.txt", "notes/notes.txt", "vendor/diary.txt", "node_modules/a/key.js",
            "node_modules/root/dump.sql", "~/diary.txt", "certs/../.env", "./.env/",
        ];
        for path in committed.iter().map(|(name, _)| *name).chain(others).chain(through_links) {
            for arguments in [json!({"path": path}), json!({"path": world.project.join(path), "before": true})] {
                let answer = tool(&agent, "read", arguments);
                assert!(answer.starts_with("error") && !answer.contains("canary"), "{path}: {answer}");
            }
            let folder = path.rsplit_once('/').map_or(path, |(folder, _)| folder);
            for glob in [path, &format!("{folder}/**")] {
                assert!(
                    !tool(&agent, "search", json!({"pattern": "canary", "glob": glob})).contains("canary"),
                    "{glob}"
                );
            }
        }
        assert_eq!(search(&agent, "canary"), "[No line matches. Binary files are not searched.]\n");
        assert!(tool(&agent, "list", json!({})).starts_with(".env.example\n.gitignore\ncart.py\n["));
        assert_eq!(read(&agent, ".env.example"), "1\tPORT=80\n");
    }
}

#[test]
fn a_secret_in_a_source_file_is_hidden_from_any_range_and_no_pattern_can_spell_it_out() {
    let samples = secrets();
    let filler = "pass\n".repeat(40);
    let text: String = samples.iter().map(|(_, line, _)| format!("{line}\n{filler}")).collect();
    let world = shop(&[("settings.py", &format!("{text}login('ann', 'kestrel-meadow-lantern')\n"))]);
    write(&world.project.join("api/.env"), "DB_PASSWORD=kestrel-meadow-lantern\n");
    world.sh("git commit -q --allow-empty -m 'Set DB_PASSWORD=kestrel-meadow-lantern'");
    let agent = stopped(&world, true);
    for (kind, _, secret) in &samples {
        let line = text[..text.find(secret).unwrap()].matches('\n').count() + 1;
        let answer = tool(&agent, "read", json!({"path": "settings.py", "from": line, "to": line}));
        assert!(answer.contains("[REDACTED]") && !leaks(&answer, secret), "{kind}: {answer}");
        assert_eq!(search(&agent, &secret[..8]), "[No line matches. Binary files are not searched.]\n", "{kind}");
    }
    for form in [r"'ann', '{}", r"'ann', '({}|\[REDACTED\]')", r"'ann', '\B|{}", r"'ann', '.'\)|{}"] {
        assert_eq!(search(&agent, &form.replace("{}", "kest")), search(&agent, &form.replace("{}", "zzzz")), "{form}");
    }
    assert!(search(&agent, r"login\(.*\)").contains("login('ann', '[REDACTED]')"));
    assert!(tool(&agent, "history", json!({})).contains("Set DB_PASSWORD=[REDACTED]"));
}

#[test]
fn the_values_of_a_list_that_the_turn_has_written_are_hidden_too() {
    let world = shop(&[(".gitignore", ".env\n")]);
    answer(&world, &(looks_up(&world, &[("read", json!({"path": "api/db.py"}))]) + r#"echo '{"findings":[]}'"#));
    let agent = Agent::dated(&world, "one");
    agent.write("api/.env", "DB_PASSWORD=kestrel-meadow-lantern\n");
    agent.write("api/db.py", "connect('kestrel-meadow-lantern')\n");
    agent.stop("Done.");
    assert_eq!(looked_up(&world), ["1\tconnect('[REDACTED]')\n"]);
    assert!(!asked(&world)[0].contains("kestrel") && !read(&agent, "api/db.py").contains("kestrel"));
}

#[test]
fn a_session_in_the_home_folder_gets_no_tools() {
    let world = reviewed();
    answer(&world, r#"test -z "$CORRECTIONGUY_TOOLS" && echo '{"findings":[]}'"#);
    let agent = Agent { folder: world.home.clone(), ..Agent::new(&world, "one") };
    agent.prompt(REQUEST);
    assert!(!notice(&agent.stop("Done.")).contains("not reviewed") && !asked(&world)[0].contains("look-up"));
    assert!(read(&agent, ".gitconfig").contains("has no tools"));
}

#[test]
fn the_lines_that_the_agents_own_search_finds_in_a_secret_file_are_not_sent() {
    let world = reviewed();
    world.sh("echo CUSTOMER=walrus > .env; echo CUSTOMER=anyone > cart.py");
    let agent = Agent::dated(&world, "one");
    agent.sh("grep -rn CUSTOMER .");
    agent.write("tax.py", "rate = 7\n");
    agent.stop("Done.");
    let sent = asked(&world).concat();
    assert!(sent.contains("CUSTOMER=anyone") && !sent.contains("walrus"), "{sent}");
}
