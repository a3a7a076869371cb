//! Test runners. Each has one module with its anchors, its parser and its memory, and is listed here.
//!
//! A runner tells the rest of the program only [`Mark`](crate::Mark)s and [`Failure`](crate::Failure)s.

mod assertion;
mod cargo_test;
mod cilium;
mod ginkgo;
mod go_test;
mod grammar;
mod helm_test;
mod jest;
mod junit;
mod maven;
mod news;
mod node_spec;
mod observed;
mod openshift;
mod pytest;
mod reason;
mod report_file;
mod report_text;
mod roster;
mod tap;
mod totals;

use serde::{Deserialize, Serialize};

pub(crate) use grammar::Runner;
use news::Memory;
pub use news::{News, Report};
pub use report_file::{is_report_file, read_report_file};
use roster::RosterMemory;

use crate::block::{Block, Content, StepLine};

/// The first that knows a line has it.
pub(crate) const RUNNERS: &[&dyn Runner] = &[
    &ginkgo::Ginkgo,
    &go_test::GoTest,
    &helm_test::HelmTest,
    &cilium::Cilium,
    &openshift::OpenShift,
    &pytest::Pytest,
    &maven::Maven,
    &cargo_test::CargoTest,
    &jest::Jest,
    &tap::Tap,
    &node_spec::NodeSpec,
];

/// What the runners remember of one stream. A runner with nothing to remember has no entry.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "M: Deserialize<'de> + Default"))]
pub struct Memories<M> {
    openshift: openshift::RunMemory<M>,
    ginkgo: ginkgo::SpecMemory<M>,
    go_test: go_test::TestMemory<M>,
    pytest: RosterMemory<pytest::Pytest, M>,
    maven: RosterMemory<maven::Maven, M>,
    cargo_test: RosterMemory<cargo_test::CargoTest, M>,
    jest: RosterMemory<jest::Jest, M>,
}

impl<M: Clone + Default> Memories<M> {
    fn all(&self) -> [&dyn Memory<M>; 7] {
        [&self.openshift, &self.ginkgo, &self.go_test, &self.pytest, &self.maven, &self.cargo_test, &self.jest]
    }

    fn all_mut(&mut self) -> [&mut dyn Memory<M>; 7] {
        [
            &mut self.openshift,
            &mut self.ginkgo,
            &mut self.go_test,
            &mut self.pytest,
            &mut self.maven,
            &mut self.cargo_test,
            &mut self.jest,
        ]
    }

    /// What `news` amounts to, in the light of what came before it.
    pub fn hear(&mut self, news: News<M>) -> Vec<News<M>> {
        let (mut heard, mut told) = (Vec::new(), vec![news]);
        for memory in self.all_mut() {
            std::mem::swap(&mut heard, &mut told);
            heard.drain(..).for_each(|news| memory.hear(news, &mut told));
        }
        told
    }

    /// What was held back, now that the stream has ended or gone silent.
    pub fn give_up(&mut self) -> Vec<News<M>> {
        let mut told = Vec::new();
        self.all_mut().into_iter().for_each(|memory| memory.give_up(&mut told));
        told
    }

    pub fn is_holding_back(&self) -> bool {
        self.all().iter().any(|memory| memory.is_holding_back())
    }

    pub fn is_idle(&self) -> bool {
        self.all().iter().all(|memory| memory.is_idle())
    }

    pub fn bytes(&self) -> usize {
        self.all().iter().map(|memory| memory.bytes()).sum()
    }
}

/// Literals of which every line that is a step holds one.
pub fn step_anchors() -> impl Iterator<Item = &'static str> {
    RUNNERS.iter().flat_map(|runner| runner.step_anchors()).copied()
}

pub fn step_in(text: &str) -> Option<StepLine<'_>> {
    RUNNERS.iter().find_map(|runner| runner.step(text))
}

/// The name of the running test, given the lines before a report that lacks one, newest first.
pub fn running_test(earlier: &[&str]) -> Option<String> {
    RUNNERS.iter().find_map(|runner| runner.running_test(earlier))
}

/// The failure of a test whose process died, given the block that shows it gone and the lines before that, newest first.
pub fn unfinished_test(end: &Block, earlier: &[&str]) -> Option<Block> {
    let (failure, evidence) = RUNNERS.iter().find_map(|runner| runner.unfinished_test(earlier))?;
    Some(Block { content: Content::Failure(Box::new(failure)), evidence, truncated: false, ..*end })
}

/// Whether what is before this line belongs to another test.
pub fn separates_tests(text: &str) -> bool {
    RUNNERS.iter().any(|runner| runner.separates_tests(text))
}

/// Whether this line is a test's name, which may quote an error without being one.
pub fn names_a_test(text: &str) -> bool {
    RUNNERS.iter().any(|runner| runner.names_a_test(text))
}
