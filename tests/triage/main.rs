//! Trends and drafted rules, through the command line.

mod by_test;
mod draft;
mod support;
mod trends;
