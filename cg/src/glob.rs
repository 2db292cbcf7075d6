//! A glob that is compiled only when its plain parts have been found, since a hook has no time for more.

use globset::GlobBuilder;

const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

#[derive(Clone, Copy)]
pub struct Glob<'a> {
    pattern: &'a str,
    /// `*` stays within one folder.
    is_of_paths: bool,
}

impl<'a> Glob<'a> {
    pub fn of_word(pattern: &'a str) -> Glob<'a> {
        Glob { pattern, is_of_paths: false }
    }

    pub fn of_path(pattern: &'a str) -> Glob<'a> {
        Glob { pattern, is_of_paths: true }
    }

    pub fn is_plain(self) -> bool {
        !self.pattern.contains(SPECIAL)
    }

    pub fn matches(self, text: &str) -> bool {
        if self.is_plain() {
            return self.pattern == text;
        }
        self.plain_parts().all(|part| text.contains(part))
            && self.build().is_ok_and(|glob| glob.compile_matcher().is_match(text))
    }

    /// Why it is no glob.
    pub fn fault(self) -> Option<String> {
        self.build().err().map(|error| error.kind().to_string())
    }

    /// Pieces that every match holds. None spans a `/`.
    pub fn plain_parts(self) -> impl Iterator<Item = &'a str> {
        let before_choices = self.pattern.split(['[', '{']).next().unwrap_or_default();
        let after_choices = self.pattern.rsplit_once([']', '}']).map_or("", |(_, after)| after);
        [before_choices, after_choices].into_iter().flat_map(|part| part.split(['*', '?', '\\', '/']))
    }

    fn build(self) -> Result<globset::Glob, globset::Error> {
        GlobBuilder::new(self.pattern).literal_separator(self.is_of_paths).backslash_escape(true).build()
    }
}
