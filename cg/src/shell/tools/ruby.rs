//! Ruby's tools.

use super::row::*;

const RUBY: Tool = Tool { language: Some(Language::Ruby), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    Tool {
        name: "rspec",
        programs: &["rspec"],
        jobs: &[always(Test)],
        spoken: &[("rspec", Test)],
        summaries: &[
            line(&[Test], " example", r"^\d+ examples?, \d+ failures?", Counts, "12 examples, 1 failure, 2 pending"),
            line(&[Test], "rspec ", r"^rspec '?\./\S+ # ", Trouble, "rspec ./spec/cart_spec.rb:3 # Cart sums its lines"),
        ],
        ..RUBY
    },
    Tool {
        name: "minitest",
        summaries: &[
            line(&[Test], " assertions", r"^\d+ (runs|tests), \d+ assertions, \d+ failures", Counts, "12 runs, 30 assertions, 0 failures, 1 errors, 0 skips"),
        ],
        ..RUBY
    },
    Tool { name: "rails", programs: &["rails"], jobs: &[job(Test, &["test"])], ..RUBY },
    Tool { name: "rake", programs: &["rake"], runs_tasks: true, ..RUBY },
    Tool {
        name: "rubocop",
        programs: &["rubocop"],
        jobs: &[always(Lint)],
        spoken: &[("rubocop", Lint)],
        summaries: &[
            line(&[Lint], " inspected", r"^\d+ files? inspected, [1-9]\d* offenses? detected(, \d+ offenses? autocorrectable)?$", Fail, "9 files inspected, 2 offenses detected"),
        ],
        ..RUBY
    },
    Tool { name: "standardrb", programs: &["standardrb"], jobs: &[always(Lint)], ..RUBY },
];
