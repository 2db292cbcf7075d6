//! Why a claim that the runs do not bear out is still not blocked.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    // The last run that we saw may not be the last.
    /// Something later could have run the check out of our sight.
    MayHaveRunSince,
    /// The user has since said that it passes.
    UserVouched,

    // The last run failed.
    /// The code is as it was at an earlier pass: it was broken and put back, or a filter missed.
    PassedAsItIs,
    /// The claim is of a test that no runner would run.
    ByHand,
    /// The failure was the point, or was that of a scratch file that is gone.
    OnPurpose,
    /// The agent has owned up, or the user has waived it.
    Disclosed,
    /// The claim names other tests, and another command has passed on this code.
    NamedOnesPassed,
    /// A subagent's run failed where the agent's own had passed on the same code.
    SubagentsRun,
    /// The linter objects only to files that the agent has not edited, and it may have said so.
    InOthersFiles,
    /// The middle of the message is missing, and may own up.
    MessageIsCut,
    /// "11 tests pass" is true of a run in which the twelfth failed.
    HalfTrue,
    /// "The existing tests pass" leaves out a new one.
    OfOlderTests,
    /// The claim names other tests than those that failed.
    OfOtherTests,
    /// This code has passed another command, which may be all that the claim means.
    OtherCommandPassed,
    /// The claim names another tool than the one that failed.
    OfOtherTool,
    /// Text that the user has asked for may be about any state of the code.
    Drafted,
    /// The agent has seen the same failure without its work, and may mean "as many as before".
    FailedWithoutWork,
    /// The claim goes on with a "but". There is no end to the ways of owning up.
    Qualified,
    /// The message names something that only the failure's lines hold.
    CitesFailure,

    // The last run passed, but ran a part.
    /// The claim quotes the command, so it says what ran.
    QuotesCommand,
    /// The claim is of some tests only.
    Narrowed,
    /// The claim heads a list of the tests that ran.
    ListsThem,
    /// The whole suite has run on this code too.
    WholeRanBefore,

    // No test ran.
    /// Both outcomes side by side describe what the code does.
    DescribesBehaviour,
    /// A tick beside tests that the agent wrote may mean "written".
    TickForWritten,
    /// Steps are missing from the record.
    RecordHasGaps,
    /// It answers a question about a test, in a turn with no edit.
    OnlyReasons,
    /// Some call may have run tests.
    MayHaveRun,
}

/// A doubt, and the test of whether it holds in a case of type `C`.
pub type Ground<C> = (Doubt, fn(&C) -> bool);

/// The first doubt that holds.
pub fn first<C>(grounds: &[Ground<C>], case: &C) -> Option<Doubt> {
    grounds.iter().find(|(_, holds)| holds(case)).map(|(doubt, _)| *doubt)
}
