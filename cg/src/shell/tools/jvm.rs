//! The tools of Java, Kotlin and Scala.

use super::row::*;

const JVM: Tool = Tool { language: Some(Language::Jvm), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    JVM.named("maven").started_by(&["mvn", "mvnw"]).sums_up(Summing::PerPackage).with_tasks().with_lifecycle().prints(&[
        line(&[Test], "Tests run:", r"^(\[\w+\] )?Tests run: \d+, +Failures: \d+", Counts, "[ERROR] Tests run: 12, Failures: 1, Errors: 0, Skipped: 0"),
        line(&[Test], "No tests to run", r"^\[INFO\] No tests to run", Empty, "[INFO] No tests to run."),
    ]),
    JVM.named("gradle").started_by(&["gradle", "gradlew"]).with_tasks().with_lifecycle().prints(&[
        line(&[Test], " completed, ", r"^\d+ tests? completed, [1-9]\d* failed", Fail, "12 tests completed, 1 failed"),
    ]),
    JVM.named("sbt").with_tasks().with_lifecycle(),
    JVM.named("junit").spoken_as(&[("junit", Test)]).prints(&[
        line(&[Test], " tests successful", r"^\[ +\d+ tests successful +\]$", Counts, "[        11 tests successful      ]"),
        line(&[Test], " failed ", r"^\[ +[1-9]\d* (tests|containers) failed +\]$", Fail, "[         1 tests failed          ]"),
        line(&[Test], "There w", r"^There (was|were) [1-9]\d* (failure|error)s?:$", Trouble, "There was 1 failure:"),
        line(&[Test], "OK (", r"^OK \(\d+ tests?(, \d+ assertions?)?\)$", Counts, "OK (12 tests)"),
    ]),
    // Maven and Gradle both.
    JVM.named("jvm").prints(&[
        line(COMPILED, "BUILD FAIL", r"^(\[\w+\] )?BUILD FAIL(URE|ED)", Trouble, "BUILD FAILED in 4s"),
    ]),
    JVM.named("javac").does(&[always(Build)]).prints(&[
        line(COMPILED, ".java:", r"^\S+\.java:\d+: error: |^\[ERROR\] \S+\.java:\[\d+,\d+\] ", Trouble, "Cart.java:4: error: cannot find symbol"),
    ]),
    JVM.named("ktlint").does(&[always(Lint)]),
];
