//! `flakewatch ui`: reads the alerts and runs topics from their start, and serves the page.
//!
//! The page polls. An unchanged overview costs one small request, and nothing has to be resumed after a restart.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use flakewatch_rules::{Alert, Policy};
use jiff::Timestamp;
use serde::Serialize;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

use super::history::History;
use super::page;
use super::selection::{self, Narrowing, Search, Subject};
use super::trends::Trends;
use crate::config::{Config, KafkaFlags, StartFrom};
use crate::kafka::{AlertReader, Item};
use crate::service;

#[derive(clap::Args)]
pub struct UiArgs {
    #[command(flatten)]
    kafka: KafkaFlags,
    /// Where to serve the page. It shows log text and has no login
    #[arg(long, env = "FLAKEWATCH_UI_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:9798")]
    listen: String,
}

struct Board {
    history: History,
    status: ReaderStatus,
    has_stopped: bool,
    /// The overview as JSON, until the history changes.
    overview: Option<Bytes>,
}

/// `ReaderStatus` in types.d.ts.
#[derive(Serialize)]
struct ReaderStatus {
    /// Changes with the history. It starts from the clock, so that a page notices a restart.
    version: i64,
    caught_up: bool,
    problem: Option<String>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Board>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Board> {
        service::lock(&self.0)
    }
}

pub fn serve_ui(args: UiArgs, mut config: Config) -> Result<ExitCode> {
    args.kafka.apply(&mut config)?;
    runtime()?.block_on(async {
        // A container's first process is not ended by a signal that it does not handle.
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let address = spawn_ui(&config, &args.listen)?;
        tracing::info!("the page is at http://{address}/");
        if !address.ip().is_loopback() {
            tracing::warn!("anyone who can reach {address} can read log text");
        }
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// Serves the page until the process ends.
pub fn spawn_ui(config: &Config, listen: &str) -> Result<SocketAddr> {
    let policy = config.policy()?;
    let reader = AlertReader::new(&config.kafka, StartFrom::Oldest, true)?;
    let listener = TcpListener::bind(listen).with_context(|| format!("cannot serve the page on {listen}"))?;
    let address = listener.local_addr()?;
    listener.set_nonblocking(true)?;

    let status = ReaderStatus { version: service::now_ms(), caught_up: false, problem: None };
    let board = Board { history: History::new(config.memory_bytes() / 2), status, has_stopped: false, overview: None };
    let shared = Shared(Arc::new(Mutex::new(board)));
    let router = router(shared.clone(), address.ip().is_loopback())?;
    let runtime = runtime()?;
    let listener = {
        let _context = runtime.enter();
        tokio::net::TcpListener::from_std(listener)?
    };
    thread::Builder::new().name("ui-reader".into()).spawn(move || read(reader, &policy, &shared))?;
    // The runtime is made here so that its errors reach the caller.
    thread::Builder::new()
        .name("ui-http".into())
        .spawn(move || runtime.block_on(service::http::serve(listener, router)))?;
    Ok(address)
}

fn runtime() -> std::io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// After an error that will not pass, the page stays up to show it and /healthz fails.
fn read(mut reader: AlertReader, policy: &Policy, shared: &Shared) {
    loop {
        let next = reader.next(Duration::from_millis(250));
        let mut board = shared.lock();
        board.status.caught_up = reader.is_caught_up();
        board.status.problem = reader.outage().map(str::to_owned);
        match next {
            Ok(Some(item)) => board.add(item, reader.written_at(), policy),
            Ok(None) => {}
            Err(error) => {
                tracing::error!("the page is no longer updated: {error:#}");
                (board.status.problem, board.has_stopped) = (Some(format!("{error:#}")), true);
                return;
            }
        }
    }
}

impl Board {
    /// `written_at` stands in for a time that the log did not give.
    fn add(&mut self, item: Item, written_at: Option<Timestamp>, policy: &Policy) {
        let now = Timestamp::now();
        match item {
            Item::Alert(mut alert) => {
                alert.last_seen = alert.last_seen.or(written_at);
                add_policy(&mut alert, policy, now);
                self.history.add_alert(alert, now);
            }
            Item::Run(mut run) => {
                run.published = run.published.or(written_at);
                self.history.add_run(run, now);
            }
        }
        self.status.version += 1;
        self.overview = None;
    }
}

/// An alert carries the policy of its publisher and its day. This `policy` wins only where it has something to say.
fn add_policy(alert: &mut Alert, policy: &Policy, now: Timestamp) {
    let (issue, owner, fixed) = (alert.known_issue.take(), alert.owner.take(), alert.fixed.take());
    let (regression, muted, mute_reason) = (alert.regression, alert.muted, alert.mute_reason.take());
    policy.apply(alert, now);
    if alert.known_issue.is_none() || alert.known_issue == issue {
        alert.owner = alert.owner.take().or(owner);
    }
    if alert.known_issue.is_none() {
        (alert.known_issue, alert.fixed, alert.regression) = (issue, fixed, regression);
    }
    if !alert.muted {
        (alert.muted, alert.mute_reason) = (muted, mute_reason);
    }
}

fn router(shared: Shared, is_loopback: bool) -> Result<Router> {
    let mut html = Vec::new();
    page::write_live_html(&mut html)?;
    let file = |kind: &'static str, body: Bytes| get(move || async move { ([(header::CONTENT_TYPE, kind)], body) });
    let policy =
        format!("{}; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'", page::POLICY);
    Ok(Router::new()
        .route("/", file("text/html; charset=utf-8", html.into()))
        .route("/page.css", file("text/css; charset=utf-8", page::STYLE.into()))
        .route("/page.js", file("text/javascript; charset=utf-8", page::SCRIPT.into()))
        .route("/healthz", get(health))
        .route("/data/status", get(status))
        .route("/data/overview", get(overview))
        .route("/data/alerts", get(alerts))
        .route("/data/search", get(search))
        .layer(middleware::from_fn_with_state((HeaderValue::try_from(policy)?, is_loopback), guard))
        .with_state(shared))
}

async fn guard(State((policy, is_loopback)): State<(HeaderValue, bool)>, request: Request, next: Next) -> Response {
    // Another site can point its own name at 127.0.0.1, and the browser would then let it read the logs.
    if is_loopback && !request.headers().get(header::HOST).is_some_and(names_this_machine) {
        return (StatusCode::FORBIDDEN, "On loopback, open this page as localhost or by its address.\n")
            .into_response();
    }
    let mut response = next.run(request).await;
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ]);
    response
}

fn names_this_machine(host: &HeaderValue) -> bool {
    Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok()
    })
}

fn json(text: serde_json::Result<impl Into<Bytes>>) -> Response {
    match text {
        Ok(text) => ([(header::CONTENT_TYPE, "application/json")], text.into()).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

async fn health(State(shared): State<Shared>) -> (StatusCode, &'static str) {
    if shared.lock().has_stopped {
        (StatusCode::SERVICE_UNAVAILABLE, "not reading\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

async fn status(State(shared): State<Shared>) -> Response {
    json(serde_json::to_string(&shared.lock().status))
}

async fn overview(State(shared): State<Shared>) -> Response {
    let Board { history, overview, .. } = &mut *shared.lock();
    if let Some(text) = overview {
        return json(Ok(text.clone()));
    }
    let text = page::overview_json(&Trends::new(history.alerts(), history.runs()), history.forgotten_through());
    json(text.map(|text| overview.insert(text.into()).clone()))
}

async fn alerts(State(shared): State<Shared>, subject: Query<Subject>, narrowing: Query<Narrowing>) -> Response {
    json(serde_json::to_string(&selection::select(&shared.lock().history, &subject, &narrowing)))
}

async fn search(State(shared): State<Shared>, search: Query<Search>, narrowing: Query<Narrowing>) -> Response {
    json(serde_json::to_string(&selection::search(&shared.lock().history, &search, &narrowing)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_no_other_site_can_own_are_this_machine() {
        let hosts =
            ["localhost:9798", "127.0.0.1:1", "[::1]:9798", "localhost.example.test", "127.0.0.1.example.test", ""];
        let known = hosts.map(|host| names_this_machine(&HeaderValue::from_static(host)));
        assert_eq!(known, [true, true, true, false, false, false]);
    }
}
