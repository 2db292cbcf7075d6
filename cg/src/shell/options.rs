//! Which of a command's arguments are flags, their values and operands.

/// Programs, and those of their flags that take the next word.
#[rustfmt::skip]
const VALUE_FLAGS: &[(&[&str], &[&str])] = &[
    (&["git"], &["-C", "-c", "-m", "--git-dir", "--work-tree", "--namespace", "--message", "--author"]),
    (&["docker", "podman"], &["-f", "-p", "-H", "--file", "--project-name", "--project-directory", "--env-file", "--profile", "--context", "--host"]),
    (&["kubectl", "helm", "oc"], &["-n", "--namespace", "--context", "--kube-context", "--kubeconfig"]),
    (&["npm", "pnpm", "yarn", "bun"], &["-C", "-F", "--filter", "--prefix", "--cwd", "--dir", "--workspace", "--registry", "--package"]),
    (&["npx", "bunx", "pnpx"], &["-p", "--package"]),
    (&["uv", "uvx", "poetry", "pip", "pipx"], &["-C", "-p", "--python", "--with", "--from", "--project", "--directory", "--package", "--extra", "--group", "--env-file"]),
    (&["conda", "micromamba"], &["-n", "-p", "--name", "--prefix"]),
    (&["make", "just"], &["-C", "-f", "--directory", "--file", "--justfile"]),
    (&["cargo"], &["-C", "-Z", "-p", "--config", "--manifest-path", "--package"]),
    (&["gh"], &["-R", "-t", "-b", "--repo", "--title", "--body"]),
    (&["sudo"], &["-u", "-g", "-h", "-p", "-D", "--user", "--group"]),
    (&["env"], &["-u", "-C", "--unset", "--chdir"]),
    (&["timeout", "gtimeout"], &["-s", "-k", "--signal", "--kill-after"]),
    (&["xargs"], &["-I", "-n", "-P", "-L", "-d", "-E", "-s", "-a"]),
    (&["nice"], &["-n"]),
    (&["dotenv"], &["-e", "-f"]),
    (&["sed", "perl"], &["-e", "-f", "--expression", "--file"]),
    (&["cp", "mv", "ln", "install"], &["-t", "-m"]),
    (&["touch", "truncate"], &["-s", "-r", "-d", "-t"]),
];
/// Their long flags have one dash, so `-name` is no bundle of four.
const WITHOUT_BUNDLES: &[&str] =
    &["find", "go", "terraform", "tofu", "java", "gcc", "clang", "ffmpeg", "xcodebuild", "sqlite3", "pwsh"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Flag,
    Value,
    /// It follows a flag that we do not know.
    ValueOrOperand,
    Operand,
}

pub fn parts<'a>(program: &str, args: &'a [String]) -> Vec<(&'a str, Part)> {
    let known = value_flags(program);
    let mut next = Part::Operand;
    let classify = |arg: &'a String| {
        let part = if next != Part::Value && is_flag(program, arg) { Part::Flag } else { next };
        let part = match part {
            Part::ValueOrOperand if known.is_some() && !looks_like_value(arg) => Part::Operand,
            other => other,
        };
        next = match part {
            Part::Flag if takes_value(known.unwrap_or_default(), arg) => Part::Value,
            Part::Flag if !arg.contains('=') && arg != "--" => Part::ValueOrOperand,
            _ => Part::Operand,
        };
        (arg.as_str(), part)
    };
    args.iter().map(classify).collect()
}

/// The words that may be operands.
pub fn operands<'a>(program: &str, args: &'a [String]) -> Vec<&'a str> {
    let may_be_operand = |(word, part)| matches!(part, Part::Operand | Part::ValueOrOperand).then_some(word);
    parts(program, args).into_iter().filter_map(may_be_operand).collect()
}

/// The letters of `-abc`, up to one that takes the rest as its value.
pub fn bundled<'a>(program: &str, flag: &'a str) -> &'a str {
    let Some(letters) = flag.strip_prefix('-').filter(|_| !WITHOUT_BUNDLES.contains(&program)) else { return "" };
    let letters = letters.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let known = value_flags(program).unwrap_or_default();
    letters.split_inclusive(|letter| known.contains(&format!("-{letter}").as_str())).next().unwrap_or_default()
}

fn value_flags(program: &str) -> Option<&'static [&'static str]> {
    VALUE_FLAGS.iter().find(|(programs, _)| programs.contains(&program)).map(|(_, flags)| *flags)
}

fn takes_value(known: &[&str], flag: &str) -> bool {
    let is_short_bundle = flag.len() == 3 && flag.is_ascii() && !flag.starts_with("--");
    known.contains(&flag)
        || (is_short_bundle && !known.contains(&&flag[..2]) && known.contains(&format!("-{}", &flag[2..]).as_str()))
}

fn is_flag(program: &str, arg: &str) -> bool {
    let name = arg.split('=').next().unwrap_or(arg);
    let is_toolchain = program == "cargo" && arg.starts_with('+');
    is_toolchain || (name.len() > 1 && name.starts_with('-') && !name.contains(char::is_whitespace))
}

fn looks_like_value(word: &str) -> bool {
    word.contains(['/', '.', '=', '@']) || word.starts_with(|c: char| c.is_ascii_digit())
}
