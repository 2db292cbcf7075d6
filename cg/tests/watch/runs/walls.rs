//! What a command in a stage can reach, in each way of making one. The files, variables and listeners are the tests' own.

use super::*;
use crate::support::{self, CG};
use std::os::unix::process::CommandExt;

const WAYS: [&str; 3] = ["with an overlay", "with an overlay that cg mounts", "with a copy"];
const FAILS_BOTH: &str = "failed before the change too, so a new failure could not be told from the old ones";

/// An older bubblewrap has no overlay, and under AppArmor only the system's own may make a namespace.
fn shop_in(way: &str) -> Option<World> {
    let world = shop()?;
    if way != WAYS[0] {
        let real = world.scratch("bin/bwrap").canonicalize().unwrap();
        world.sh("rm ../../bin/bwrap");
        let refusal = if way == WAYS[2] { "case \"$*\" in */views/*) exit 1;; esac" } else { "" };
        world.program("bwrap", &format!("test \"$1\" = --help && exit\n{refusal}\nexec '{}' \"$@\"", real.display()));
    }
    let said = world.cg(&["checks"]).out;
    assert!(said.contains(way), "{said}");
    world.sh("echo '# changed' >> cart.py");
    Some(world)
}

fn result(world: &World, script: &str) -> String {
    let mut command = world.command(CG);
    command
        .args(["review", "--base", "main", "--run", "--reviewer", "none", "--json"])
        .env("CORRECTIONGUY_CHECKS", script);
    let ran = support::run(command, b"");
    ran.json()["stops"][0]["runs"][0]["result"].as_str().unwrap_or(&ran.out).to_owned()
}

#[test]
fn no_credential_is_in_reach_and_no_write_lasts() {
    for way in WAYS {
        let Some(mut world) = shop_in(way) else { return };
        world.set("SHOP_TOKEN", "made-up");
        for file in ["../.ssh/key", "../.cargo/credentials.toml", ".env", "api/.env.local"] {
            write(&world.project.join(file), "TOKEN=made-up");
        }
        world.sh("mkdir ../.cargo/bin; git remote add origin https://me:made-up@git.invalid/shop.git");
        let before = world.sh("git status --porcelain --ignored; cat cart.py");
        for script in [
            "! ls ../.ssh/key && ! ls ../.cargo/credentials.toml && ! ls ../.gitconfig && ! ls ../.local/share/correctionguy",
            "! cat .env && ! cat api/.env.local && ! grep made-up .git/config && git status",
            "! grep -a 'made-u[p]' /proc/1/environ /proc/self/environ",
            "grep -q 'CapEff:.0*$' /proc/self/status && ! test -w /proc/sys/kernel/hostname",
            "rm -r api && echo x > cart.py && touch new.py ../new",
        ] {
            assert_eq!(result(&world, script), "passed", "{way}: {script}");
        }
        assert_eq!(world.sh("git status --porcelain --ignored; cat cart.py"), before);
        assert!(!world.home.join("new").exists());
    }
}

#[test]
fn no_listener_is_in_reach() {
    for way in WAYS {
        let Some(world) = shop_in(way) else { return };
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let socket = std::os::unix::net::UnixListener::bind(world.project.join("db")).unwrap();
        listener.set_nonblocking(true).unwrap();
        socket.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        assert_eq!(result(&world, &format!("bash -c 'echo > /dev/tcp/127.0.0.1/{port}' 2>/dev/null")), FAILS_BOTH);
        let connects = "/usr/bin/python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"db\")'";
        assert_eq!(result(&world, connects), FAILS_BOTH);
        assert!(listener.accept().is_err());
        assert!(socket.accept().is_err());
    }
}

#[test]
fn a_warm_cache_hides_no_break_and_fakes_none() {
    let by_time = "test build/out -nt cart.py || cp cart.py build/out; grep 'rate = 20' build/out";
    let by_python = "/usr/bin/python3 -c 'import cart; assert cart.rate == 20'";
    for way in WAYS {
        let Some(world) = shop_in(way) else { return };
        world.sh("git checkout -q .; /usr/bin/python3 -c 'import cart'; sed -i s/20/50/ cart.py; mkdir build; sleep 0.02; cp cart.py build/out");
        for check in [by_time, by_python] {
            assert_eq!(result(&world, check), "passed before the change, and now fails", "{way}: {check}");
        }
    }
}

#[test]
fn before_has_what_was_deleted_and_lacks_what_is_new() {
    for way in WAYS {
        let Some(world) = shop_in(way) else { return };
        world.sh("mkdir -p lib/deep; echo 1 > lib/deep/a.py; echo true > run; chmod +x run; git add .; git commit -qm lib; rm -r lib run; echo 2 > new.py");
        assert_eq!(
            result(&world, "cat lib/deep/a.py && ./run && test ! -e new.py"),
            "passed before the change, and now fails",
            "{way}"
        );
    }
}

#[test]
fn a_link_in_a_folders_place_leads_no_write_outside() {
    for way in WAYS {
        let Some(world) = shop_in(way) else { return };
        world.sh("mkdir lib ../outside; echo 1 > lib/a.py; git add .; git commit -qm lib; rm -r lib; echo 2 > new.py");
        std::os::unix::fs::symlink(world.home.join("outside"), world.project.join("lib")).unwrap();
        assert_eq!(result(&world, "cat lib/a.py"), "passed before the change, and now fails", "{way}");
        assert_eq!(world.sh("ls ../outside"), "");
    }
}

#[test]
fn a_command_is_held_to_its_limits_and_leaves_no_process() {
    let Some(mut world) = shop_in(WAYS[0]) else { return };
    assert_eq!(result(&world, "cat /dev/zero"), "went over the limit on output");
    let nap = format!("sleep 3000.{}", std::process::id());
    assert_eq!(result(&world, &format!("/usr/bin/setsid {nap} &")), "passed");
    world.set("CORRECTIONGUY_RUN_TIMEOUT", 1);
    assert_eq!(result(&world, &format!("/usr/bin/setsid {nap} & {nap}")), "ran out of time");
    support::eventually("the stage's processes end", || (!world.sh("ps -eo args").contains(&nap)).then_some(()));
}

#[test]
fn what_only_an_overlay_refuses_is_done_on_a_copy() {
    let Some(world) = shop_in(WAYS[0]) else { return };
    world.sh("mkdir build; touch build/out");
    assert_eq!(
        result(&world, "! grep changed cart.py || /usr/bin/python3 -c 'import os; os.rename(\"build\", \"old\")'"),
        "passed"
    );
}

#[test]
fn a_sandbox_that_leaks_or_comes_with_the_workspace_is_not_used() {
    let Some(mut world) = shop() else { return };
    let real = world.scratch("bin/bwrap").canonicalize().unwrap();
    world.sh("rm ../../bin/bwrap");
    let runner = |world: &World| world.cg(&["checks", "--json"]).json()["runner"].clone();
    for (from, to) in [("--unshare-all", "--unshare-pid"), ("--seccomp", "--sync-fd")] {
        let swap = format!("for word; do shift; test \"$word\" = {from} && word={to}; set -- \"$@\" \"$word\"; done");
        world.program("bwrap", &format!("{swap}\nexec '{}' \"$@\"", real.display()));
        assert_eq!(runner(&world), "agent", "{from}");
    }
    world.sh("rm ../../bin/bwrap");
    std::os::unix::fs::symlink(real, world.project.join("bwrap")).unwrap();
    world.set("PATH", format!("{}:{}", world.project.display(), world.scratch("bin").display()));
    assert_eq!(runner(&world), "agent");
}

#[test]
fn it_works_for_a_user_who_is_not_root() {
    const NOBODY: u32 = 65534;
    let Some(world) = shop_with("pytest && ! cat ../.gitconfig && touch cart.py") else { return };
    world.sh("echo 'rate = 50' > cart.py");
    // The programs may lie where that user cannot read.
    let package = world.scratch("bin/bwrap").canonicalize().unwrap().parent().unwrap().with_file_name("lib");
    world.sh(&format!(
        "cd ../..; cp '{CG}' bin/cg; cp -L bin/bwrap copy; mv copy bin/bwrap; mkdir lib; cp '{}'/libcap* lib || true",
        package.display()
    ));
    let mut command = world.command(world.scratch("bin/cg"));
    if world.sh("/usr/bin/id -u") == "0\n" {
        world.sh(&format!("/bin/chown -hR {NOBODY}:{NOBODY} ../.."));
        command.uid(NOBODY).gid(NOBODY);
    }
    command.args(["review", "--base", "main", "--run", "--reviewer", "none"]);
    let ran = support::run(command, b"");
    assert_eq!(ran.code, 1, "{}{}", ran.out, ran.err);
}
