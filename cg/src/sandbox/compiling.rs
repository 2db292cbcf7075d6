//! Tells a slow build from a hang, by the programs that a run has had at work.

use std::time::{Duration, Instant};

const COMPILERS: &[&str] = &[
    "rustc", "clippy-driver", "cc1", "cc1plus", "clang", "clang++", "ld", "lld", "rust-lld", "ld.lld", "mold",
    "compile", "link", "vet", "javac", "kotlinc", "swift-frontend", "ghc",
];
const LOOK_EVERY: Duration = Duration::from_millis(400);

pub struct Compiling {
    /// The process that has started the run.
    top: u32,
    began: Instant,
    looked: Instant,
    /// How far into the run a compiler was last seen.
    seen: Duration,
}

impl Compiling {
    pub fn below(top: u32) -> Compiling {
        Compiling { top, began: Instant::now(), looked: Instant::now(), seen: Duration::ZERO }
    }

    /// It may be called as often as is handy.
    pub fn look(&mut self) {
        if self.looked.elapsed() >= LOOK_EVERY {
            self.looked = Instant::now();
            #[cfg(unix)]
            let names =
                crate::process::table::descendants(&[self.top.cast_signed()]).into_iter().map(|below| below.name);
            #[cfg(not(unix))]
            let names = std::iter::empty::<String>();
            if names.into_iter().any(|name| COMPILERS.contains(&name.as_str())) {
                self.seen = self.began.elapsed();
            }
        }
    }

    /// Whether a compiler was at work in the second half of the run so far.
    pub fn was_of_late(&self) -> bool {
        self.seen * 2 > self.began.elapsed()
    }
}
