//! What the text and Markdown reports say, and what log text cannot do to them.

use crate::support::{FLAKE, Folder, finish, suite};

const SCAN: &str = "scan --rules widgets.yaml";

#[test]
fn errors_come_first_and_lie_beneath_their_cause() {
    let log = "2026-05-01T03:00:00Z supplier is late for widget red\n\
               2026-05-01T04:00:00Z supplier is late for widget blue\n\
               2026-05-01T04:00:09Z failed to sync widget blue: no gears\n";
    let folder = Folder::new();
    folder.pipe(SCAN, log).assert_prints(
        1,
        &[
            "Worth a retry",
            "(widgets.supplier-late)",
            "1 error, 2 warnings in 1 file",
            "warning[widgets.supplier-late]: The supplier of blue is late\n",
            "\n  ↳ error[widgets.sync-failed]: Widget blue failed to sync: no gears\n",
            "at      (stdin):3\n",
            "seen    2026-05-01T04:00:09Z\n",
            "│ failed to sync widget blue: no gears\n",
            "advice  Look at the <widget>'s status.\n",
            "see     https://example.com/widgets\n",
            "\nwarning[widgets.supplier-late]: The supplier of red is late\n",
        ],
    );
    folder.pipe(&format!("{SCAN} --format markdown"), log).assert_prints(
        1,
        &[
            "## flakewatch: 1 error, 2 warnings\n\n**Worth a retry:**",
            "### warning: `The supplier of blue is late`",
            "#### ↳ error: `Widget blue failed to sync: no gears`",
            r"Look at the \<widget\>'s status.",
            "<https://example.com/widgets>",
            "### warning: `The supplier of red is late`",
        ],
    );
}

#[test]
fn tests_that_fail_alike_are_listed_together() {
    let log =
        suite(1, &[("sells", "the till is empty"), ("opens", "the door is stuck"), ("refunds", "the till is empty")]);
    let scan = Folder::new().pipe("scan", log);
    scan.assert_prints(
        1,
        &["3 errors (3 failed tests)", "test    Shop sells\n  and     Shop refunds\n", "test    Shop opens"],
    );
}

#[test]
fn known_issues_regressions_and_mutes_are_shown() {
    let folder = Folder::new();
    folder.write(
        "config.yaml",
        "known_issues: [{rule: csi.*, url: 'https://example.com/7', owner: storage, fixed: 2020-01-01}]\n\
         mutes: [{rule: csi.*, reason: the driver is being replaced, until: 2999-01-01}]",
    );
    let scan = |format| folder.pipe(&format!("scan --config config.yaml --format {format}"), FLAKE);
    scan("text")
        .assert_prints(1, &["https://example.com/7", "storage", "a regression", "the driver is being replaced"]);
    scan("markdown")
        .assert_prints(1, &["Regression of:** <https://example.com/7>", "storage", "the driver is being replaced"]);
    assert_eq!(scan("json").column("/muted"), ["true"]);
}

#[test]
fn logs_and_file_names_print_no_secrets_or_control_sequences() {
    let folder = Folder::new();
    folder
        .write("logs/\x1b[2J\u{9b}.log", "failed to sync widget a: --password=hunter22 \x1b]0;title\x07 \u{202e}end\n");
    folder.write("logs/\x1b[2J.png", b"\x89PNG");
    for format in ["text", "json", "markdown"] {
        let scan = folder.run(&format!("{SCAN} --format {format} logs"));
        scan.assert_prints(1, &["failed to sync"]);
        let printed = scan.stdout + &scan.stderr;
        assert!(
            !printed.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']) && !printed.contains("hunter22"),
            "{printed}"
        );
    }
}

#[test]
fn colour_can_be_forced_and_no_color_wins() {
    let folder = Folder::new();
    let has_colour = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        finish(folder.command("scan").envs(variables), FLAKE.as_bytes()).stdout.contains('\x1b')
    };
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(!has_colour(&[]));
}

#[test]
fn log_text_cannot_leave_its_code_span_or_fence() {
    let hostile = "`` @team [a](https://example.org) </details> ` #1";
    let log = format!("````\nfailed to sync widget a: {hostile}\n");
    let scan = Folder::new().pipe(&format!("{SCAN} --format markdown"), log.clone());
    scan.assert_prints(
        1,
        &[&format!("``` Widget a failed to sync: {hostile} ```\n"), &format!("\n`````text\n{log}`````\n")],
    );
    assert_eq!(scan.stdout.matches("@team").count(), 4);
}

#[test]
fn markdown_fits_a_comment_and_counts_what_it_leaves_out() {
    let log: String = (0..1000).map(|number| format!("failed to sync widget w{number}: no gears\n")).collect();
    let scan = Folder::new().pipe(&format!("{SCAN} --format markdown"), log);
    let shown = scan.stdout.matches("### error").count();
    scan.assert_prints(1, &["1000 errors", "No retry", &format!("**{} more alerts left out.**", 1000 - shown)]);
    assert!(shown > 50 && scan.stdout.len() < 65_536);
}
