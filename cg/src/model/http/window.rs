//! How much of a prompt a server has room for.

use crate::model::{Fault, Kind};
use crate::{clock, config::Settings, files, paths::Home, text};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// No window is smaller, so a lower count is of something else, such as the tokens that were not cached.
const SMALLEST_WINDOW: u64 = 1000;
/// The bytes for each token above which a prompt seems to have been cut. A brief has about four.
const MOST_BYTES_IN_TOKEN: f64 = 5.5;
/// The same for a single answer of a tool, which may be mostly indentation.
const MOST_BYTES_IN_ADDED_TOKEN: u64 = 10;
/// Low enough for dense code, with room left for the answer.
const SAFE_BYTES_IN_TOKEN: f64 = 2.7;
/// Of a prompt that is denser than that.
const MOST_PERCENT_KEPT: usize = 66;
/// The user may have made the window larger since.
const REMEMBERED_FOR: i64 = clock::DAY;

/// How many tokens a server says that it has read, of a prompt of so many bytes.
#[derive(Clone, Copy)]
pub struct Count {
    pub bytes: usize,
    pub tokens: u64,
}

impl Count {
    /// Whether this count has risen from an earlier one by all that was added. Ollama drops the oldest messages.
    pub fn takes_in(self, earlier: Count) -> bool {
        let least = earlier.tokens + (self.bytes - earlier.bytes) as u64 / MOST_BYTES_IN_ADDED_TOKEN;
        // One that stays the same is a window's, which `ensure_whole` looks for.
        earlier.tokens < SMALLEST_WINDOW || self.tokens == earlier.tokens || self.tokens >= least
    }

    /// Ollama drops the start of a prompt that is too long, and says nothing. The count is then too low for the bytes,
    /// and as round as a window. One sign alone can be chance, so `of_longer` counts a longer prompt: a cut one stays.
    pub fn ensure_whole(self, of_longer: impl FnOnce() -> Result<u64, Fault>) -> Result<(), Fault> {
        let is_too_low = self.bytes as f64 > self.tokens as f64 * MOST_BYTES_IN_TOKEN;
        let is_near = |steps: [u64; 2]| steps.iter().any(|step| self.tokens.saturating_add(1) % step <= 3);
        let is_cut = match (is_too_low, is_near([1024, 1000])) {
            _ if self.tokens < SMALLEST_WINDOW => false,
            (true, true) => true,
            (false, false) if !is_near([256, 500]) => false,
            _ => of_longer()?.abs_diff(self.tokens) <= 2,
        };
        if !is_cut {
            return Ok(());
        }
        let percent = (self.tokens as f64 * SAFE_BYTES_IN_TOKEN * 100.0) as usize / self.bytes;
        let cause =
            format!("it read only {} tokens of the prompt; in Ollama, raise OLLAMA_CONTEXT_LENGTH", self.tokens);
        Err(Fault { percent_that_fits: Some(percent.min(MOST_PERCENT_KEPT)), ..Fault::new(Kind::Oversize, cause) })
    }
}

/// From the two token counts that llama.cpp, LM Studio, vLLM and OpenAI give, leaving a quarter for the answer.
pub fn percent_that_fits(error: &str) -> Option<usize> {
    let error = error.replace(['(', ':'], " ");
    let number = |markers: &[&str]| markers.iter().find_map(|marker| text::number_after(&error, marker));
    let window = number(&["\"n_ctx\"", "n_ctx", "maximum context length is"])?;
    let prompt = number(&["\"n_prompt_tokens\"", "n_keep", "you requested", "resulted in", "request has"])?;
    Some(usize::try_from((i64::from(window) * 75).checked_div(prompt.into())?).ok()?.min(75))
}

/// The size at which a prompt last fitted one model of one server.
pub struct Fit(PathBuf);

#[derive(Serialize, Deserialize)]
struct Saved {
    bytes: usize,
    at: i64,
}

impl Fit {
    pub fn of(home: &Home, settings: &Settings, model: Option<&str>) -> Fit {
        Fit(home.data("fits").join(text::key(&format!("{:?} {model:?}", settings.base_url))))
    }

    pub fn bytes(&self) -> Option<usize> {
        let saved: Saved = files::load(&self.0)?;
        clock::within(saved.at, clock::now(), REMEMBERED_FOR).then_some(saved.bytes)
    }

    pub fn remember(&self, bytes: usize) {
        files::save_cache(&self.0, &Saved { bytes, at: clock::now() });
    }
}
