//! Gives the events and the correlator's state of format version 1 today's shape.
//!
//! That version had Ginkgo's and `go test`'s own marks where today's has neutral ones, and kept in fields what now has
//! a type. Each function returns `None` for JSON that version 1 did not write. Keys that are left over are ignored.

use serde_json::{Value, json};

const GINKGO: &str = "ginkgo";
const GO_TEST: &str = "go_test";
const JUNIT: &str = "junit";

fn take(value: &mut Value, key: &str) -> Value {
    value.get_mut(key).map(Value::take).unwrap_or_default()
}

fn set(object: &mut Value, key: &str, value: Value) -> Option<()> {
    object.as_object_mut()?.insert(key.into(), value);
    Some(())
}

fn items<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> {
    value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn is_true(value: &Value) -> bool {
    value.as_bool() == Some(true)
}

pub(crate) fn event(event: &mut Value) -> Option<()> {
    let from_report = is_true(&event["from_junit"]);
    set(event, "from_report", from_report.into())?;
    items(event, "findings").try_for_each(signature)?;
    let (name, mut data) = match take(event, "kind") {
        Value::String(name) => (name, Value::Null),
        Value::Object(variant) => variant.into_iter().next()?,
        _ => return None,
    };
    let of_suite = |mark: Value| json!({"mark": {"runner": if from_report { JUNIT } else { GINKGO }, "mark": mark}});
    let of_go_test = |mark: Value| json!({"mark": {"runner": GO_TEST, "mark": mark}});
    let kind = match name.as_str() {
        "lines" => {
            let last_line = event["evidence"].as_array().and_then(|lines| lines.last()?.as_str());
            let is_result = last_line.is_some_and(|line| line.contains("FAIL!") && line.contains(" -- "));
            set(&mut data, "is_result", is_result.into())?;
            json!({"lines": data})
        }
        "provisional" => {
            data.as_array_mut()?.iter_mut().try_for_each(self::event)?;
            json!({"provisional": data})
        }
        "failure" | "go_test_logged" => {
            json!({"failure": failure(&data, name == "go_test_logged", &event["findings"])?})
        }
        "suite_started" | "namespace_destroyed" => of_suite(json!({name: data})),
        "suite_ended" => {
            set(&mut data, "hides_flakes", (!from_report).into())?;
            of_suite(json!({name: data}))
        }
        "spec_reported" => of_suite(json!("test_reported")),
        "spec_boundary" => of_suite(json!("test_boundary")),
        "spec_retried" => of_suite(json!("test_retried")),
        "failure_noticed" => of_suite(json!("test_failing")),
        "spec_skipped" => of_suite(json!({"test_excused": {"test": data, "verdict": "skipped"}})),
        "go_test_running" => of_go_test(json!({"test_started": data})),
        "go_test_passed" => of_go_test(json!({"test_ended": {"test": data, "verdict": "passed"}})),
        "go_package_ended" => {
            let suite = data["package"].as_str().filter(|package| !package.is_empty());
            of_go_test(json!({"program_ended": {"suite": suite, "passed": data["passed"]}}))
        }
        "input_ended" => json!(name),
        _ => json!({name: data}),
    };
    set(event, "kind", kind)
}

/// A crash's signature was only a field of its finding or sample.
fn signature(finding: &mut Value) -> Option<()> {
    let fields = &finding["fields"];
    let is_id = |text: &&str| text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let signature = json!(fields["signature"].as_str().filter(is_id));
    set(finding, "signature", signature)
}

fn failure(old: &Value, is_logged: bool, findings: &Value) -> Option<Value> {
    let (runner, kind) = match old["framework"].as_str()? {
        GINKGO => (GINKGO, "spec-failure"),
        GO_TEST => (GO_TEST, "go-test-failure"),
        _ => (JUNIT, "junit-failure"),
    };
    let mention = match (is_logged, is_true(&old["listed"])) {
        (true, _) => "logged",
        (false, true) => "summary",
        (false, false) => "report",
    };
    let findings = findings.as_array().map_or(&[][..], Vec::as_slice);
    let mut new = json!({
        "runner": runner,
        "kind": kind,
        "mention": mention,
        "awaits_suite": runner == GO_TEST && mention == "report",
        "has_crashed": findings.iter().any(|finding| !finding["signature"].is_null()),
        "is_transient": findings.iter().any(|finding| is_true(&finding["retry"])),
    });
    for key in ["test", "text", "attempts", "duration_ms", "flaked", "partial", "sounds_like_failure"] {
        new[key] = old[key].clone();
    }
    for key in ["message", "location", "step", "phase"] {
        new[key] = old["fields"][key].clone();
    }
    Some(new)
}

/// A failure's event, as a runner's memory keeps it.
fn kept_report(mut old: Value) -> Option<Value> {
    event(&mut old)?;
    let (source, list) = (&old["source"], |key: &str| old[key].as_array().cloned().unwrap_or_default());
    let position = ["offset", "line"].map(|key| source[key].as_u64().unwrap_or(0));
    Some(json!({
        "failure": old["kind"]["failure"].as_object()?,
        "position": {"offset": position[0], "line": position[1]},
        "time": old["time"],
        "evidence": list("evidence"),
        "matches": list("findings"),
    }))
}

fn sightings(seen: &mut Value) -> Option<()> {
    let sample = seen.get_mut("sample")?;
    signature(sample)?;
    let fields = sample["fields"].clone();
    if let Some(test) = sample.get_mut("test").filter(|test| !test.is_null()) {
        for key in ["message", "location", "step"] {
            set(test, key, fields[key].clone())?;
        }
        if test["account"] == "junit" {
            test["account"] = "report".into();
        }
    }
    Some(())
}

fn rename(object: &mut Value, old: &str, new: &str) -> Option<()> {
    let object = object.as_object_mut()?;
    let renamed = object.remove(old).map(|value| (new.to_owned(), value));
    object.extend(renamed);
    Some(())
}

pub(crate) fn entry(entry: &mut Value) -> Option<()> {
    if let Some(seen) = entry.get_mut("seen").filter(|seen| !seen.is_null()) {
        sightings(seen)?;
    }
    items(entry, "provisional").try_for_each(sightings)?;
    let attempts = entry.get_mut("attempts")?;
    rename(attempts, "in_junit", "in_report")?;
    rename(attempts, "excused_in_junit", "excused_in_report")
}

pub(crate) fn run(run: &mut Value) -> Option<()> {
    rename(run, "in_junit", "in_report")
}

pub(crate) fn stream(stream: &mut Value) -> Option<()> {
    items(stream, "held").try_for_each(|waiting| sightings(waiting.get_mut("seen")?))?;
    let (mut go, suite) = (take(stream, "go"), take(stream, "suite"));
    let mut memories = json!({GO_TEST: go_test_memory(&mut go)?});
    let mut suites = Vec::new();
    if !suite.is_null() {
        let (suite, memory) = suite_and_memory(suite)?;
        memories[GINKGO] = memory;
        suites.push(suite);
    }
    let running = go["running"].as_str().map(|test| json!({"runner": GO_TEST, "name": test}));
    let tests = json!({
        "suites": suites,
        "running": running,
        "program": {"counts": go["counts"], "has_failure": go["has_failure"]},
        "steps": take(stream, "steps"),
        "held": take(stream, "held"),
        "is_result_explained": !stream["explained_result"].is_null(),
    });
    set(stream, "memories", memories)?;
    set(stream, "tests", tests)
}

fn go_test_memory(go: &mut Value) -> Option<Value> {
    let mut logged = Vec::new();
    for pair in items(go, "logged") {
        let mut entry = kept_report(pair.get_mut(1)?.take())?;
        entry["failure"]["test"] = pair[0].clone();
        logged.push(entry);
    }
    let subtests: Vec<Value> =
        items(go, "failed_subtests").map(|pair| json!({"name": pair[0], "lacks_message": pair[1]})).collect();
    Some(json!({
        "running": go["running"],
        "logged": logged,
        "wraps_failed_suite": go["wraps_failed_suite"],
        "failed_subtests": subtests,
    }))
}

fn suite_and_memory(mut suite: Value) -> Option<(Value, Value)> {
    let (spec, mut start) = (take(&mut suite, "spec"), take(&mut suite, "start"));
    let name = start["kind"]["suite_started"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
    if !start.is_null() {
        event(&mut start)?;
    }
    let mut headless = take(&mut suite, "headless");
    if !headless.is_null() {
        headless = kept_report(headless)?;
        // A further failure took the retry away from the findings themselves.
        headless["failure"]["partial"] = (!is_true(&headless["failure"]["is_transient"])).into();
    }
    let added = [
        ("runner", json!(GINKGO)),
        ("name", json!(name)),
        ("start", start),
        ("is_failing", spec["has_failed"].clone()),
        ("namespaces", spec["namespaces"].clone()),
    ];
    added.into_iter().try_for_each(|(key, value)| set(&mut suite, key, value))?;
    Some((suite, json!({"is_in_suite": true, "spec": spec, "headless": headless})))
}
