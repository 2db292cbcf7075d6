//! The tools of Java, Kotlin and Scala.

use super::row::*;

const JVM: Tool = Tool { language: Some(Language::Jvm), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    Tool {
        name: "maven",
        programs: &["mvn", "mvnw"],
        summing: Summing::PerPackage,
        runs_tasks: true,
        has_lifecycle: true,
        summaries: &[
            line(&[Test], "Tests run:", r"^(\[\w+\] )?Tests run: \d+, +Failures: \d+", Counts, "[ERROR] Tests run: 12, Failures: 1, Errors: 0, Skipped: 0"),
            line(&[Test], "No tests to run", r"^\[INFO\] No tests to run", Empty, "[INFO] No tests to run."),
        ],
        ..JVM
    },
    Tool {
        name: "gradle",
        programs: &["gradle", "gradlew"],
        runs_tasks: true,
        has_lifecycle: true,
        summaries: &[
            line(&[Test], " completed, ", r"^\d+ tests? completed, [1-9]\d* failed", Fail, "12 tests completed, 1 failed"),
        ],
        ..JVM
    },
    Tool { name: "sbt", programs: &["sbt"], runs_tasks: true, has_lifecycle: true, ..JVM },
    Tool {
        name: "junit",
        spoken: &[("junit", Test)],
        summaries: &[
            line(&[Test], " tests successful", r"^\[ +\d+ tests successful +\]$", Counts, "[        11 tests successful      ]"),
            line(&[Test], " failed ", r"^\[ +[1-9]\d* (tests|containers) failed +\]$", Fail, "[         1 tests failed          ]"),
            line(&[Test], "There w", r"^There (was|were) [1-9]\d* (failure|error)s?:$", Trouble, "There was 1 failure:"),
            line(&[Test], "OK (", r"^OK \(\d+ tests?(, \d+ assertions?)?\)$", Counts, "OK (12 tests)"),
        ],
        ..JVM
    },
    // Maven and Gradle both.
    Tool {
        name: "jvm",
        summaries: &[
            line(COMPILED, "BUILD FAIL", r"^(\[\w+\] )?BUILD FAIL(URE|ED)", Trouble, "BUILD FAILED in 4s"),
        ],
        ..JVM
    },
    Tool {
        name: "javac",
        programs: &["javac"],
        jobs: &[always(Build)],
        summaries: &[
            line(COMPILED, ".java:", r"^\S+\.java:\d+: error: |^\[ERROR\] \S+\.java:\[\d+,\d+\] ", Trouble, "Cart.java:4: error: cannot find symbol"),
        ],
        ..JVM
    },
    Tool { name: "ktlint", programs: &["ktlint"], jobs: &[always(Lint)], ..JVM },
];
