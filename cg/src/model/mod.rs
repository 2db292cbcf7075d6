//! All that knows how a model is called.
