//! `rules draft`.

use crate::support::{Ended, Folder, suite};

impl Folder {
    /// Saves a draft as draft.yaml, and checks that it passes `rules test` as written.
    fn adopt(&self, draft: Ended) -> String {
        assert_eq!(draft.status, 0, "{}", draft.stderr);
        self.write("draft.yaml", &draft.stdout);
        let tested = self.run("rules test --rules draft.yaml");
        assert_eq!(tested.status, 0, "{}{}{}", draft.stdout, tested.stdout, tested.stderr);
        draft.stdout
    }

    /// For each alert in `log`, whether a drafted rule names it.
    fn drafted(&self, log: &str) -> Vec<bool> {
        self.write("other.log", log);
        let alerts = self.json("--rules draft.yaml other.log");
        alerts.iter().map(|alert| alert["rule"].as_str().unwrap().starts_with("local.")).collect()
    }
}

fn failing(message: &str) -> String {
    suite(1, &[("works", message)])
}

#[test]
fn a_draft_of_a_new_error_matches_it_with_other_numbers_and_names() {
    let error = |minute, cart, unit| {
        format!(
            "E0301 12:1{minute}:00.000000       1 a.go:9] \"Sync failed\" err=\"cart {cart} has an unknown currency \\\"{unit}\\\"\"\n"
        )
    };
    let errors: String = (0..6).map(|minute| error(minute, 7 + minute, "doubloon")).collect();
    let folder = Folder::with(&[]);
    folder.write("cart.log", &format!("I0301 10:00:00.000000       1 a.go:7] started\n{errors}"));
    let draft = folder.adopt(folder.run("rules draft cart.log"));
    assert_eq!(folder.drafted(&error(0, 52, "ducat")), [true], "{draft}");
}

#[test]
fn a_draft_matches_the_same_failure_in_another_run_and_no_other() {
    let go_test =
        |message| format!("=== RUN   TestTill\n    till_test.go:31: {message}\n--- FAIL: TestTill (0.02s)\nFAIL\n");
    let gomega = |address| {
        let error = format!("ledger at {address} refused the booking");
        failing(&format!(
            "Unexpected error:\n      <*errors.errorString | 0xc000a1b2c0>: \n      {error}\n      {{\n          s: \"{error}\",\n      }}\n  occurred"
        ))
    };
    let waited = |seconds, pod| {
        failing(&format!(
            "Timed out after {seconds}s.\n  mirror {pod} never caught up\n  Expected\n      <bool>: false\n  to be true"
        ))
    };
    let crash = |index, function| {
        format!(
            "panic: runtime error: index out of range [{index}] with length 2\n\ngoroutine 7 [running]:\nshop.test/cart.(*Cart).{function}(0xc0001)\n\t/src/cart.go:4{index} +0x25\nmain.main()\n\t/src/main.go:9 +0x2c\n"
        )
    };
    let stories = [
        [
            failing("pod web-s9tx5h2c84-5pjwx kept serving 10.1.2.7:4742 for 3.5s"),
            failing("pod web-qhlpr5t458-jcpz8 kept serving 10.90.3.17:80 for 1m2s"),
            failing("pod web-qhlpr5t458-jcpz8 stopped serving 10.90.3.17:80 for 1m2s"),
        ],
        [
            failing(r#"can't parse {"cart": "shop-4412"} # twice: it's <b>odd</b>"#),
            failing(r#"can't parse {"cart": "shop-981"} # twice: it's <b>odd</b>"#),
            failing(r#"can't parse {"till": "shop-981"}"#),
        ],
        [
            go_test("drawer 81234 is jammed shut"),
            go_test("drawer 5512 is jammed shut"),
            go_test("drawer 5512 is empty"),
        ],
        [gomega("10.0.0.1:80"), gomega("10.7.0.9:8443"), failing("Unexpected error:\n  occurred")],
        [waited("5.001", "db-x7k2p"), waited("30.000", "db-9wq4z"), failing("Timed out after 5.001s.")],
        [
            failing(r#"wanted "mode of \"/data-4412\": sticky" in the output"#),
            failing(r#"wanted "mode of \"/data-97\": sticky" in the output"#),
            failing(r#"wanted "owner of \"/data-97\": sticky" in the output"#),
        ],
        [crash(3, "Pick"), crash(5, "Pick"), crash(3, "Drop")],
    ];
    for [first, again, different] in stories {
        let folder = Folder::with(&[("first.log", &first)]);
        let alert = folder.json("first.log").remove(0);
        folder.write("alert.json", &format!("{alert:#}"));
        let piped = [first.clone(), alert.to_string()].map(|input| folder.pipe("rules draft -", &input));
        for draft in
            ["first.log", "alert.json"].map(|name| folder.run(&format!("rules draft {name}"))).into_iter().chain(piped)
        {
            let yaml = folder.adopt(draft);
            assert_eq!([folder.drafted(&again), folder.drafted(&different)], [[true], [false]], "{yaml}");
        }
    }
}

#[test]
fn each_failure_gets_a_rule_or_a_reason() {
    let failures =
        [("pays", "the wallet is upside down"), ("ships", "the parcel went missing"), ("adds", "got 4, want 5")];
    let folder = Folder::with(&[("run.log", &suite(1, &failures))]);
    let yaml = folder.adopt(folder.run("rules draft run.log"));
    assert_eq!(folder.drafted(&suite(2, &failures)).iter().filter(|&&is_drafted| is_drafted).count(), 2);
    assert!(yaml.contains("# No rule for \"Shop adds\""), "{yaml}");
}

#[test]
fn a_draft_holds_no_secret() {
    let log = |password| failing(&format!("vault refused password={password} for badge B-77"));
    let folder = Folder::with(&[("config.yaml", r"redact: ['B-\d+']")]);
    let yaml = folder.adopt(folder.pipe("rules draft --config config.yaml -", &log("hunter2")));
    assert!(!yaml.contains("hunter2") && !yaml.contains("B-77"), "{yaml}");
    assert_eq!(folder.drafted(&log("swordfish")), [true]);
}

#[test]
fn with_nothing_to_draft_it_says_why_and_prints_no_rule() {
    let explained = failing("Unexpected CSI call 0: expected CreateVolume (0), got DeleteVolume (0)");
    let folder = Folder::with(&[
        ("passed.log", &suite(1, &[])),
        ("known.log", &explained),
        ("vague.log", &failing("got 4, want 5")),
    ]);
    for (name, reason) in [
        ("passed.log", "no failure was found in passed.log"),
        ("known.log", "is explained (csi.unexpected-call)"),
        ("vague.log", "under known_issues"),
        ("absent.log", "cannot read absent.log"),
    ] {
        let ended = folder.run(&format!("rules draft {name}"));
        assert_eq!((ended.status, ended.stdout.as_str()), (2, ""));
        assert!(ended.stderr.contains(reason), "{}", ended.stderr);
    }
}
