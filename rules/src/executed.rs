//! Which suites and tests a run got through, so that triage judges a test only by the runs that reached it.
//!
//! A run's record is sent again whenever one of its suites ends, so names are kept as 4-byte hashes and their number is
//! bounded. The price is that one can ask about a test, and cannot list them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use flakewatch_parsers::Mark;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::stable_hash;

const MAX_SUITES: usize = 1000;

/// The suites and tests that ran. Triage reads this, and its form may change in any release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Executed {
    /// In order of their keys. Those without a name are added up as one.
    suites: Vec<SuiteRun>,
    /// The tests that a log or a report names as passed or failed.
    #[schemars(with = "String")]
    tests: TestKeys,
}

/// How far one suite came.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SuiteRun {
    key: u32,
    /// The tests that passed or failed, where its log counts them.
    #[serde(skip_serializing_if = "is_default")]
    pub tests: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: u32,
    /// How often it started and did not run to its end.
    #[serde(skip_serializing_if = "is_default")]
    pub cut_short: u32,
    #[serde(skip_serializing_if = "is_default")]
    naming: Naming,
}

/// Whether a suite's tests are among the named ones. Of two accounts of a suite, the later variant stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Naming {
    #[default]
    None,
    All,
    TooMany,
}

/// Stands for a suite's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SuiteKey(u32);

/// Stands for a test's name and its suite's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestKey(u32);

impl SuiteKey {
    pub fn new(name: Option<&str>) -> SuiteKey {
        SuiteKey(stable_hash([name.unwrap_or_default()]) as u32)
    }

    pub fn test(self, name: &str) -> TestKey {
        TestKey(self.0 ^ hash_of_test(name))
    }
}

/// Apart from its suite's, which some runners name only after their tests.
fn hash_of_test(name: &str) -> u32 {
    stable_hash(["test", name]) as u32
}

impl SuiteRun {
    pub fn names_its_tests(&self) -> bool {
        self.naming == Naming::All
    }
}

impl Executed {
    pub fn suite(&self, SuiteKey(key): SuiteKey) -> Option<&SuiteRun> {
        self.suites.get(self.suites.binary_search_by_key(&key, |suite| suite.key).ok()?)
    }

    pub fn suites(&self) -> &[SuiteRun] {
        &self.suites
    }

    pub fn has_test(&self, TestKey(key): TestKey) -> bool {
        self.tests.0.binary_search(&key).is_ok()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.suites) + size_of_val(&*self.tests.0)
    }

    /// Changes the suite `name`, which is added if there is room.
    pub(crate) fn edit_suite(&mut self, name: Option<&str>, change: impl FnOnce(&mut SuiteRun)) {
        let SuiteKey(key) = SuiteKey::new(name);
        match self.suites.binary_search_by_key(&key, |suite| suite.key) {
            Ok(at) => change(&mut self.suites[at]),
            Err(at) if self.suites.len() < MAX_SUITES => {
                self.suites.insert(at, SuiteRun { key, ..SuiteRun::default() });
                change(&mut self.suites[at]);
            }
            Err(_) => {}
        }
    }

    /// Adds the tests of the suite `name`, all or none. A list that lacks the passing tests is of no use.
    pub(crate) fn add_tests(&mut self, name: Option<&str>, list: TestList) {
        if !list.is_complete {
            return;
        }
        let SuiteKey(suite) = SuiteKey::new(name);
        let fits = self.tests.0.len() + list.keys.0.len() <= Mark::MAX_NAMED_TESTS;
        if fits {
            self.tests.0.extend(list.keys.0.iter().map(|key| key ^ suite));
            self.tests.0.sort_unstable();
            self.tests.0.dedup();
        }
        let naming = if fits { Naming::All } else { Naming::TooMany };
        self.edit_suite(name, |suite| suite.naming = suite.naming.max(naming));
    }
}

/// The tests of a suite that is still running.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestList {
    /// The runner names passing tests too, so a test that is not here did not run.
    pub is_complete: bool,
    /// It holds at most one more than fit in a run.
    keys: TestKeys,
}

impl TestList {
    pub fn add(&mut self, test: &str) {
        self.add_key(hash_of_test(test));
    }

    /// For a test whose failure would name `class` and not the running `suite`.
    pub fn add_of_class(&mut self, test: &str, class: &str, suite: Option<&str>) {
        self.add_key(SuiteKey::new(Some(class)).test(test).0 ^ SuiteKey::new(suite).0);
    }

    fn add_key(&mut self, key: u32) {
        if self.keys.0.len() <= Mark::MAX_NAMED_TESTS {
            self.keys.0.push(key);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.keys.0)
    }
}

/// Written as one base64 string, which is half as long as a list of numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct TestKeys(Vec<u32>);

impl Serialize for TestKeys {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<u8> = self.0.iter().flat_map(|key| key.to_be_bytes()).collect();
        serializer.serialize_str(&STANDARD_NO_PAD.encode(bytes))
    }
}

impl<'de> Deserialize<'de> for TestKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<TestKeys, D::Error> {
        let bytes = STANDARD_NO_PAD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
        Ok(TestKeys(bytes.as_chunks().0.iter().map(|key| u32::from_be_bytes(*key)).collect()))
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
