use crate::tests::{failed, failures, recorded, totals};

#[test]
fn each_report_is_a_failure_of_the_file_above_it() {
    let log = recorded("jest.log");
    let failed = failed(&log);
    assert!(failed[1].starts_with("Cart › quotes: expect(") && failed[1].ends_with("Received: \"ok\""));
    assert_eq!(failed[2], "Cart › loads: TypeError: no gears");
    assert_eq!(failed[4..], ["broken.test.js: Cannot find module './missing' from 'broken.test.js'"]);
    let first = failures(&log).remove(0);
    assert_eq!((first.suite.as_deref(), first.location.as_deref()), (Some("cart.test.js"), Some("cart.test.js:2")));
    assert_eq!(totals(&log), [[1, 4, 0, 0]]);
}

#[test]
fn the_status_of_a_service_is_no_report() {
    assert_eq!(failed("  ● kubelet.service - kubelet\n     Active: failed (Error)\n       at x (a.js:1:1)\n"), [""; 0]);
}
