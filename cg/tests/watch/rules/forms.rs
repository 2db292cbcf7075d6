//! One rule for all the spellings of a command. `cg/tests/programs` runs some of them for real.

use crate::support::World;

/// `said` are the user's words.
fn check(said: &str, rule: &str, refused: &[&str], allowed: &[&str]) {
    let world = World::new();
    world.cg(&["remember", said, "--deny", rule]).ok();
    for (lines, action) in [(refused, "deny"), (allowed, "allow")] {
        for line in lines {
            assert_eq!(world.cg(&["explain", "--json", "--run", line]).ok().json()["action"], action, "{rule}: {line}");
        }
    }
}

fn holds(rule: &str, refused: &[&str], allowed: &[&str]) {
    check("Do not.", rule, refused, allowed);
}

#[test]
fn the_rule_may_have_any_spelling_too() {
    holds("git commit -n", &["git commit --no-verify"], &["git merge -n", "git push --no-verify"]);
    holds("git push --no-verify", &["git -c core.hookspath=/dev/null push"], &["git push -n"]);
    holds(
        "npm i -g",
        &["npm install --global a", "npm --location=global add a"],
        &["npm i a --global=false", "npm ci"],
    );
    holds("rm -rf", &["rm --force -R a", "sudo rm -r -f a"], &["rm -r a", "git rm -rf a"]);
    holds("rm -*r*", &["rm --recursive a", "rm -fr a"], &["rm -f a"]);
    holds("sudo rm -rf", &["sudo rm --recursive --force a"], &["rm -rf a"]);
    holds("sudo npm install", &["sudo npm i", "sudo npm isntall a"], &["sudo npm ci"]);
    holds("npm publish", &["npm pub"], &["npm p", "npm run publish"]);
    holds("git clean -fd", &["git clean -d --force", "git clean -xdf"], &["git clean -fdn", "git clean -f -ed"]);
    holds(
        "cargo b -r",
        &["cargo +nightly build --release", "cargo build --profile release"],
        &["cargo bench", "cargo b"],
    );
    holds("pip install -U", &["python3 -m pip install --upgrade a", "pip3 install --upgrade a"], &["pip install -r U"]);
    holds("yarn install", &["yarn", "yarn --frozen-lockfile"], &["yarn -v", "yarn build", "yarn add a"]);
    holds("uv add --dev", &["uv add --group dev a"], &["uv add --group docs a", "uv run add --dev"]);
}

#[test]
fn a_flag_is_of_one_command_and_has_its_own_value() {
    holds("git switch -c", &["git switch --create a"], &["git -c a=b switch main"]);
    holds(
        "gh pr create --base main",
        &["gh pr new -B main", "gh -R a/b pr create -dBmain"],
        &["gh pr create -B dev -t main"],
    );
    holds("gh pr merge --squash", &["gh pr merge 7 -sd"], &["gh pr merge 7 -b -s", "gh pr merge --squash=false"]);
    holds("docker run -t", &["docker container run --tty a", "docker run -it a"], &["docker run a ls -t"]);
    holds("docker compose rm -f", &["docker compose rm --force"], &["docker compose -f a.yml rm"]);
    holds("cargo test --ignored", &["cargo t -- --ignored"], &["cargo test --help"]);
    holds("./deploy.sh", &["bash deploy.sh -n", "command ./deploy.sh -v"], &["bash -n deploy.sh"]);
}

#[test]
fn containers_and_clusters() {
    holds("docker rmi", &["docker image rm a", "docker -H h image remove a"], &["docker rm a", "docker image ls"]);
    holds("docker container rm -f", &["docker rm --force a"], &["docker volume rm -f a", "docker rmi -f a"]);
    holds(
        "docker compose down -v",
        &["docker-compose -f a down --volumes"],
        &["docker compose down", "docker compose --dry-run down -v"],
    );
    holds(
        "kubectl delete namespace",
        &["kubectl delete ns a", "kubectl --context b delete namespaces/a", "kubectl delete po,ns a"],
        &["kubectl delete pod ns", "kubectl delete ns a --dry-run=client"],
    );
    holds(
        "kubectl delete -n prod",
        &["kubectl --namespace=prod delete po a", "kubectl delete -nprod po a --dry-run=none"],
        &["kubectl -n dev delete po prod"],
    );
}

#[test]
fn another_command_that_does_the_same_counts_unless_the_user_asks_for_it() {
    check("Make no branches.", "git checkout -b", &["git switch -c a", "git switch --create=a"], &["git switch a"]);
    check("Use git switch.", "git checkout -b", &["git checkout -b a"], &["git switch -c a"]);
    check("Do not.", "git checkout", &["git checkout a"], &["git switch -c a", "git restore a"]);
    check("Use docker compose, not docker-compose.", "docker-compose", &["docker-compose up"], &["docker compose up"]);
    check("Use pnpm.", "npm", &["npm i"], &["npx tsc"]);
    check("Do not.", "npx prisma migrate reset", &["npm exec prisma migrate reset"], &["npx prisma migrate dev"]);
}

#[test]
fn a_wrapper_is_known_by_the_table_or_by_how_it_is_called() {
    holds(
        "git push -f",
        &[
            "direnv exec . git push --force", "op run --env-file=.env -- git push -f", "op run -- sh -c 'git push -f'",
            "aws-vault exec prod -- git push -f", "volta run git push -f", "with-secrets -- git push -f",
            "nix develop -c git push -f", "nix-shell --run 'git push -f'", "flock /tmp/l git push -f",
            "watch -n 5 git push -f", "rustup run nightly git push -f", "how='push -f'; git $how",
        ],
        &[
            "echo -- git push -f", "grep -e a -- git push -f", "man git push -f", "node hook.js -- git push -f",
            "cargo run -- git push -f", "go run . -- git push -f", "ssh host -- git push -f",
            "kubectl exec a -- git push -f", "docker exec a git push -f", "how=-f; git push '$how'",
        ],
    );
    holds("npm install", &["corepack npm i", "yarn workspace web exec npm add a"], &["yarn add npm install"]);
    holds("yarn add", &["yarn workspace web add a"], &["yarn workspace add build"]);
    holds(
        "prisma migrate reset",
        &["pnpm prisma migrate reset", "bun x prisma migrate reset"],
        &["pnpm add prisma migrate reset"],
    );
}

#[test]
fn an_operand_counts_anywhere_in_a_list_and_however_it_is_spelled() {
    holds("git add .env", &["git add a ./.env"], &["git add .env.example"]);
    holds("git push origin main", &["git push origin v1 main"], &["git push fork main"]);
    holds("npm install lodash", &["npm i react lodash@4"], &["npm i lodash-es", "npm i @types/lodash"]);
    holds(
        "pip install requests",
        &["pip install a 'requests[socks]>=2'", "\"$PYTHON\" -m pip install requests"],
        &["pip install -r requests"],
    );
    holds("rm -rf ~", &["rm -rf $HOME", "rm -rf \"${HOME}/\""], &["rm -rf ~/a", "rm -rf $HOMEPAGE"]);
    holds("git checkout main", &["git switch main"], &["git checkout -b a main", "git switch -c a main"]);
    holds("git switch main", &["git checkout main"], &["git checkout main -- a"]);
    holds("git checkout -b", &["git checkout -B a", "git switch -C a"], &["git checkout a"]);
    holds("git pull --rebase", &["git pull -r"], &["git pull --rebase=false"]);
    holds("cargo run --release", &["cargo r -r"], &["cargo run -- --release"]);
    holds("docker exec", &["docker exec a ./migrate --dry-run"], &["docker exec --help"]);
    holds("yarn build", &["yarn workspaces foreach -A run build"], &["yarn build --dry-run"]);
}

#[test]
fn loops_and_functions_are_followed_with_their_words() {
    holds(
        "git push origin main",
        &[
            "for b in a main; do git push origin $b; done",
            "go() { \"$@\"; }; go git push origin main",
            "f() { git push origin main; }; trap f EXIT",
        ],
        &["for b in a b; do git push origin $b; done", "f() { git push origin main; }", "f() { f; f; f; f; f; f; }; f"],
    );
}
