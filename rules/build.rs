//! Embeds `pack/`. The rules go in as JSON, without their examples and with their anchors, for a quick start.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

#[path = "src/language"]
#[expect(dead_code, reason = "the library uses the rest")]
mod language {
    pub mod anchor;
    pub mod suggest;
    pub mod syntax;
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=pack");
    let mut paths = Vec::new();
    collect(Path::new("pack"), &mut paths)?;
    paths.sort();
    let mut table = String::from("&[\n");
    for path in paths {
        let name = path.to_string_lossy().replace('\\', "/");
        let yaml = fs::read_to_string(&path)?;
        let mut options = serde_saphyr::Options::default();
        options.strict_booleans = true;
        let mut rule: serde_json::Map<_, _> =
            serde_saphyr::from_str_with_options(&yaml, options).map_err(|error| format!("{name}: {error}"))?;
        rule.remove("examples");
        let rule = Value::Object(rule);
        let anchors = anchors(&rule).map_err(|error| format!("{name}: {error}"))?;
        writeln!(table, "({name:?}, {yaml:?}, {:?}, &[{anchors}]),", rule.to_string())?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("pack.rs"), table + "]")?;
    Ok(())
}

/// The anchors of each of `rule`'s matchers, as Rust source.
fn anchors(rule: &Value) -> Result<String, String> {
    let lists = [&rule["match"], &rule["clear"], &rule["sequence"]["then"], &rule["absent"]["then"]];
    let of_matcher = |matcher: &Value| {
        if !matcher["level"].is_null() {
            return Ok("Some(&[]),".into());
        }
        let anchors =
            language::anchor::of_matcher(matcher.as_str().or(matcher["pattern"].as_str()), matcher["regex"].as_str());
        Ok(anchors.map_err(|fault| fault.message)?.map_or("None,".into(), |anchors| format!("Some(&{anchors:?}),")))
    };
    lists.into_iter().filter_map(Value::as_array).flatten().map(of_matcher).collect()
}

fn collect(folder: &Path, paths: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, paths)?;
        } else if path.extension().is_some_and(|extension| extension == "yaml") {
            paths.push(path);
        }
    }
    Ok(())
}
