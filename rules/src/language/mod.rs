//! Rules as they are written, and their parts compiled. docs/rules.md is the reference.

pub(crate) mod anchor;
pub(crate) mod check;
pub(crate) mod common;
pub(crate) mod condition;
pub(crate) mod diagnostic;
pub(crate) mod fields;
pub(crate) mod lazy_regex;
pub(crate) mod load;
pub(crate) mod matcher;
pub(crate) mod pattern;
pub(crate) mod spec;
pub(crate) mod suggest;
pub(crate) mod syntax;
pub(crate) mod template;
