//! The pages that are generated are current, and the configuration page is true.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::Folder;

fn page(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "docs", name].iter().collect()
}

#[test]
fn generated_pages_are_current() {
    let schemas = ["rule", "config", "alert", "run"]
        .map(|name| (format!("schemas/{name}.schema.json"), format!("rules schema {name}")));
    for (name, command) in schemas.into_iter().chain([("catalogue.md".into(), "rules list --format markdown".into())]) {
        let generated = Folder::new().run(&command);
        generated.assert_prints(0, &[]);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(page(&name), &generated.stdout).unwrap();
        }
        let is_current = std::fs::read_to_string(page(&name)).is_ok_and(|text| text == generated.stdout);
        assert!(is_current, "docs/{name} is out of date: run `UPDATE_DOCS=1 cargo test --test cli generated_pages`");
    }
}

#[test]
fn the_configuration_pages_examples_load() {
    let (folder, text) = (Folder::new(), std::fs::read_to_string(page("configuration.md")).unwrap());
    let examples: Vec<&str> = text.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(examples.len() >= 3);
    for example in examples {
        folder.write("config.yaml", example);
        folder.run("rules check --config config.yaml").assert_prints(0, &["no errors"]);
    }
}

#[test]
fn the_configuration_page_names_every_key() {
    let text = std::fs::read_to_string(page("configuration.md")).unwrap();
    let schema: Value = serde_json::from_str(&Folder::new().run("rules schema config").stdout).unwrap();
    let sections = ["Kafka", "Input", "Rules", "Alertmanager"]
        .map(|name| (format!("{}.", name.to_lowercase()), &schema["definitions"][format!("{name}Config")]));
    for (prefix, section) in sections.into_iter().chain([(String::new(), &schema)]) {
        for key in section["properties"].as_object().unwrap().keys() {
            let is_named = ['`', '.'].iter().any(|end| text.contains(&format!("`{prefix}{key}{end}")));
            assert!(is_named, "docs/configuration.md does not mention `{prefix}{key}`");
        }
    }
}

#[test]
fn the_smallest_rule_fits_the_schema() {
    let schema: Value = serde_json::from_str(&Folder::new().run("rules schema rule").stdout).unwrap();
    assert_eq!(schema["definitions"]["RuleSpec"]["required"], serde_json::json!(["id", "severity", "summary"]));
}
