//! What every long-running command has: rules that reload, metrics, probes, signals and Alertmanager.
//!
//! Each runs on a thread of its own. The callers' loops only touch atomics and briefly held locks,
//! so neither a scraper nor an Alertmanager can hold up the reading of logs.

mod alertmanager;
mod health;
pub mod http;
mod metrics;
mod reload;
mod signals;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use flakewatch_rules::{Id, OpenAlert, Output, Setup, Tally};
use jiff::Timestamp;
use tracing::{info, warn};

use self::alertmanager::Alertmanager;
use self::health::Health;
pub use self::health::Heartbeat;
pub use self::metrics::Matches;
use self::metrics::Metrics;
pub use self::metrics::SCATTERED_STREAM;
use self::reload::Reloader;
use crate::config::Config;

const LAST_FLUSH: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Service(Arc<Shared>);

struct Shared {
    address: SocketAddr,
    setup: Mutex<Arc<Setup>>,
    stopping: AtomicBool,
    health: Health,
    metrics: Arc<Metrics>,
    alertmanager: Alertmanager,
    /// The reasons that have had their log line.
    explained: Mutex<BTreeSet<&'static str>>,
}

impl Service {
    pub fn start(config: &Config) -> Result<Service> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // Signals come first: one that arrives while the rules load must not kill the process.
        let (signals, listener) = {
            let _context = runtime.enter();
            (signals::listen().context("cannot handle signals")?, http::bind(&config.listen)?)
        };
        let (reloader, setup) = Reloader::load(config)?;
        let metrics = Arc::new(Metrics::new(config.labels.get("job").map(String::as_str))?);
        metrics.set_rules(&setup.rules);
        let service = Service(Arc::new(Shared {
            address: listener.local_addr()?,
            alertmanager: Alertmanager::start(&config.alertmanager, &setup.policy, &metrics)?,
            setup: Mutex::new(Arc::new(setup)),
            stopping: AtomicBool::new(false),
            health: Health::default(),
            metrics,
            explained: Mutex::default(),
        }));

        let (reload, requests) = mpsc::sync_channel(1);
        let reloaded = service.clone();
        thread::Builder::new().name("reload".into()).spawn(move || reloader.watch(&requests, &reloaded))?;
        let (router, signalled) = (service.router(), service.clone());
        thread::Builder::new().name("http".into()).spawn(move || {
            runtime.spawn(signals::handle(signals, signalled, reload));
            runtime.block_on(http::serve(listener, router));
        })?;
        info!(
            "loaded {} rules; metrics are at http://{}/metrics",
            service.setup().rules.iter().len(),
            service.address()
        );
        Ok(service)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.address
    }

    /// The rules and policy in force. A reload gives another `Arc`.
    pub fn setup(&self) -> Arc<Setup> {
        lock(&self.0.setup).clone()
    }

    fn set_setup(&self, setup: Setup) {
        self.0.metrics.set_rules(&setup.rules);
        self.0.alertmanager.set_policy(&setup.policy);
        *lock(&self.0.setup) = Arc::new(setup);
    }

    pub fn is_stopping(&self) -> bool {
        self.0.stopping.load(Ordering::Relaxed)
    }

    pub fn stop(&self) {
        self.0.stopping.store(true, Ordering::Relaxed);
    }

    /// Gives Alertmanager a last chance to take what it has not had.
    pub fn shut_down(self) {
        self.stop();
        self.0.alertmanager.close(LAST_FLUSH);
    }

    /// Registers a loop that /healthz and /readyz answer for. It starts as alive and not ready.
    pub fn heartbeat(&self, name: &'static str) -> Heartbeat {
        self.0.health.register(name)
    }

    /// Starts a source's counters at 0.
    pub fn add_source(&self, source: &str) {
        self.0.metrics.count_input(source, &Tally::default());
    }

    /// Ends the counters of a topic that is gone.
    pub fn remove_source(&self, source: &str) {
        self.0.metrics.remove_source(source);
    }

    /// Counts a batch of input, once it is committed.
    pub fn detected(&self, source: &str, tally: &Tally, matches: &Matches) {
        self.0.metrics.count_input(source, tally);
        self.0.metrics.count_matches(matches, now_ms());
        for (&reason, _) in tally.problems.iter().chain(&tally.evictions).filter(|(_, count)| **count > 0) {
            self.explain_once(reason);
        }
    }

    /// Counts and forwards a correlator's output, once it is committed.
    pub fn published(&self, output: &Output) {
        self.count_output(output);
        self.0.alertmanager.update(output.alerts.iter().map(|published| &published.alert));
        if !output.released.is_empty() {
            self.release(&output.released);
        }
    }

    pub fn count_output(&self, output: &Output) {
        self.0.metrics.count_output(output);
        for (reason, count) in output.losses.by_reason().into_iter().chain([(SCATTERED_STREAM, output.scattered)]) {
            if count > 0 {
                self.explain_once(reason);
            }
        }
    }

    /// Takes on the firing alerts of state that was loaded.
    pub fn adopt(&self, alerts: Vec<OpenAlert>) {
        alerts.iter().for_each(|open| self.0.metrics.track_firing(&open.alert));
        self.0.alertmanager.adopt(&alerts);
    }

    /// Gives up firing alerts without resolving them. If they have a next owner, that goes on sending them.
    pub fn release(&self, ids: &[Id]) {
        ids.iter().for_each(|&id| self.0.metrics.forget_firing(id));
        self.0.alertmanager.release(ids);
    }

    pub fn observe_latency(&self, seconds: f64) {
        self.0.metrics.latency.observe(seconds.max(0.0));
    }

    /// `None` removes the series of a partition that is no longer ours.
    pub fn set_lag(&self, topic: &str, partition: i32, records: Option<i64>) {
        self.0.metrics.set_lag(topic, partition, records);
    }

    pub fn input_problem(&self, reason: &'static str, count: u64) {
        self.0.metrics.input_problems.with_label_values(&[reason]).inc_by(count);
    }

    pub fn eviction(&self, reason: &'static str, count: u64) {
        self.0.metrics.evictions.with_label_values(&[reason]).inc_by(count);
    }

    pub fn delivery_error(&self, reason: &'static str) {
        self.0.metrics.delivery_errors.with_label_values(&[reason]).inc();
    }

    fn explain_once(&self, reason: &'static str) {
        if lock(&self.0.explained).insert(reason) {
            warn!("{} (further cases are only counted, as {reason})", Tally::explain(reason));
        }
    }

    fn router(&self) -> Router {
        Router::new()
            .route("/", get(async || "flakewatch serves /metrics, /healthz and /readyz\n"))
            .route("/metrics", get(metrics_page))
            .route("/healthz", get(async |State(service): State<Service>| probe(service.0.health.alive())))
            .route("/readyz", get(readiness))
            .with_state(self.clone())
    }
}

async fn metrics_page(State(service): State<Service>) -> impl IntoResponse {
    let page = service.0.metrics.render().map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()));
    page.map(|page| ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page))
}

async fn readiness(State(service): State<Service>) -> impl IntoResponse {
    probe(if service.is_stopping() { Err("stopping".into()) } else { service.0.health.ready() })
}

fn probe(state: Result<(), String>) -> (StatusCode, String) {
    match state {
        Ok(()) => (StatusCode::OK, "ok\n".into()),
        Err(reason) => (StatusCode::SERVICE_UNAVAILABLE, reason + "\n"),
    }
}

/// Wall time since the epoch.
pub fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

/// A panic in one thread must not spread to the others through a lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Log text as one line of at most `limit` bytes, with no control characters.
fn plain_text(text: &str, limit: usize) -> String {
    let mut text = flakewatch_rules::printable(text).into_owned();
    if text.len() > limit {
        let room = limit.saturating_sub('…'.len_utf8());
        text.truncate(text.floor_char_boundary(room));
        text.push('…');
        text.shrink_to_fit();
    }
    text
}
