//! The part of the configuration that the engine works by, and that a reload replaces.

use std::sync::Arc;

use crate::{Policy, RuleSet};

#[derive(Debug)]
pub struct Setup {
    pub rules: Arc<RuleSet>,
    pub policy: Policy,
}

impl Setup {
    /// With no mutes and no known issues.
    pub fn of_rules(rules: Arc<RuleSet>) -> Setup {
        Setup { rules, policy: Policy::default() }
    }
}
