//! The user's corrections.
