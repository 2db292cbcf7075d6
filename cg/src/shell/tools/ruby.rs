//! Ruby's tools.

use super::row::*;

const RUBY: Tool = Tool { language: Some(Language::Ruby), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    RUBY.named("rspec").does(&[always(Test)]).spoken_by_name().prints(&[
        line(&[Test], " example", r"^\d+ examples?, \d+ failures?", Counts, "12 examples, 1 failure, 2 pending"),
        line(&[Test], "rspec ", r"^rspec '?\./\S+ # ", Trouble, "rspec ./spec/cart_spec.rb:3 # Cart sums its lines"),
    ]),
    RUBY.named("minitest").prints(&[
        line(&[Test], " assertions", r"^\d+ (runs|tests), \d+ assertions, \d+ failures", Counts, "12 runs, 30 assertions, 0 failures, 1 errors, 0 skips"),
    ]),
    RUBY.named("rails").does(&[job(Test, &["test"])]),
    RUBY.named("rake").with_tasks(),
    RUBY.named("rubocop").does(&[always(Lint)]).spoken_by_name().prints(&[
        line(&[Lint], " inspected", r"^\d+ files? inspected, [1-9]\d* offenses? detected(, \d+ offenses? autocorrectable)?$", Fail, "9 files inspected, 2 offenses detected"),
    ]),
    RUBY.named("standardrb").does(&[always(Lint)]),
];
