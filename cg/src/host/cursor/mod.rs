mod garbled;
pub mod hook;
pub mod transcript;
