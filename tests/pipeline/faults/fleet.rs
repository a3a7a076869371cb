//! The replicas of a fault run, and what is done to them.

use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;

use super::proxy::{Cut, Proxy, Request};
use crate::support::pipeline::Group;
use crate::support::process::Process;
use crate::support::wait_until;

/// Both the session's and the transaction's. It is below the default so that more faults fit into a run.
const TIMEOUT: Duration = Duration::from_secs(4);
/// Room for every story of a long run, since results are exact only while nothing is evicted.
const CONFIG: &str = "memory_mib: 512";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill,
    KillAll,
    Zombie,
    Scale,
    RestartBroker,
    CutCommit,
    CutAndOutage,
    RefuseAlerts,
    AddPartition,
    ReloadRules,
    Upgrade,
}

pub struct Fleet<'a> {
    pub replicas: Vec<Process>,
    group: &'a Group<'a>,
    proxy: &'a Proxy,
    random: Rng,
    config: PathBuf,
    rules: PathBuf,
    own_rules: usize,
}

impl<'a> Fleet<'a> {
    pub fn start(group: &'a Group<'a>, proxy: &'a Proxy, size: usize, random: Rng) -> Fleet<'a> {
        let (config, rules) = (group.logs.write("config.yaml", CONFIG), PathBuf::new());
        let mut fleet = Fleet { replicas: Vec::new(), group, proxy, random, config, rules, own_rules: 0 };
        fleet.add_a_rule();
        fleet.scale_to(size);
        fleet.wait_until_ready();
        fleet
    }

    pub fn inflict(&mut self, fault: Fault) {
        sleep(Duration::from_millis(self.random.u64(..1000)));
        let (victim, size) = (self.random.usize(..self.replicas.len()), self.replicas.len());
        let logs = self.group.logs;
        match fault {
            Fault::Kill => {
                self.replicas.swap_remove(victim).kill();
                self.scale_to(size);
            }
            Fault::KillAll => {
                self.replicas.drain(..).for_each(|mut replica| replica.kill());
                self.scale_to(size);
            }
            Fault::Zombie => {
                self.wait_until_ready();
                self.replicas[victim].signal("STOP");
                sleep(TIMEOUT);
                self.group.wait_for_replicas(size - 1);
                sleep(Duration::from_millis(self.random.u64(..2000)));
                self.replicas[victim].signal("CONT");
            }
            Fault::Scale => {
                for size in [1, 3, 2] {
                    self.scale_to(size);
                    self.wait_until_ready();
                    self.group.wait_for_replicas(size);
                }
            }
            Fault::RestartBroker => {
                // A replica that finds no broker at its start is meant to exit.
                self.wait_until_ready();
                self.random.choice(logs.broker.nodes()).unwrap().kill_and_restart();
            }
            Fault::CutCommit => self.cut(Request::EndTransaction, Duration::ZERO),
            Fault::CutAndOutage => {
                let at = self.random.choice([Request::Produce, Request::CommitOffsets, Request::EndTransaction]);
                let outage = TIMEOUT.mul_f64(0.25 + 1.25 * self.random.f64());
                self.cut(at.unwrap(), outage);
            }
            Fault::RefuseAlerts => {
                let before = self.total("delivery_errors_total");
                logs.broker.set_refusing(&self.group.alerts_topic, true);
                wait_until("a write is refused", || self.total("delivery_errors_total") > before);
                sleep(Duration::from_millis(self.random.u64(..2000)));
                logs.broker.set_refusing(&self.group.alerts_topic, false);
            }
            Fault::AddPartition => logs.add_partition(),
            Fault::ReloadRules => {
                self.wait_until_ready();
                let loaded = self.replicas[0].metric("rules_loaded", "") as usize;
                self.add_a_rule();
                self.replicas.iter().for_each(|replica| replica.signal("HUP"));
                self.replicas.iter().for_each(|replica| replica.wait_for_metric("rules_loaded", "", loaded + 1));
            }
            Fault::Upgrade => {
                self.add_a_rule();
                for _ in 0..size {
                    self.scale_to(size + 1);
                    self.scale_to(size);
                }
            }
        }
        self.replicas.iter_mut().for_each(Process::assert_running);
    }

    /// Returns when a line sent now has come through.
    pub fn wait_until_working(&mut self) {
        self.wait_until_ready();
        self.group.drain_partitions([self.random.i32(0..self.group.logs.partitions())]);
    }

    pub fn total(&self, metric: &str) -> f64 {
        self.replicas.iter().map(|replica| replica.metric(metric, "")).sum()
    }

    fn wait_until_ready(&mut self) {
        self.replicas.iter_mut().for_each(Process::wait_until_ready);
    }

    fn cut(&mut self, at: Request, outage: Duration) {
        self.wait_until_ready();
        // The load provokes it.
        self.proxy.cut_after(Cut { at, is_delivered: self.random.bool(), outage }, || {});
    }

    /// The oldest replicas go first.
    fn scale_to(&mut self, size: usize) {
        while self.replicas.len() > size {
            self.wait_until_ready();
            self.replicas.remove(0).stop();
        }
        while self.replicas.len() < size {
            let mut command = self.group.command_at(&self.proxy.addresses());
            command.arg("--config").arg(&self.config).arg("--rules").arg(&self.rules);
            for name in ["session.timeout.ms", "transaction.timeout.ms"] {
                command.args(["-X", &format!("{name}={}", TIMEOUT.as_millis())]);
            }
            self.replicas.push(Process::spawn(command.args(["-X", "heartbeat.interval.ms=500"])));
        }
    }

    /// It matches nothing, and sorts before the built-in rules so that their places change.
    fn add_a_rule(&mut self) {
        self.own_rules += 1;
        let rule =
            |index| format!("- {{id: a.rule-{index}, severity: error, summary: A, match: [never logged {index}]}}\n");
        self.rules = self.group.logs.write("own.yaml", &(0..self.own_rules).map(rule).collect::<String>());
    }
}
