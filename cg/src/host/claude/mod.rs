mod attachment;
pub mod hook;
mod results;
pub mod transcript;
