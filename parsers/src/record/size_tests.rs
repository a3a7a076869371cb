//! Records of very many values keep their lines and labels, in a tree of bounded size.

use super::*;

const MANY: usize = 200_000;
const TEXT: &str = "etcdserver: request timed out";

/// Each line with its pod, and the problems.
#[derive(Default)]
struct Decoded {
    lines: Vec<(String, Option<String>)>,
    problems: Vec<Problem>,
}

impl Sink for Decoded {
    fn line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        self.lines.push((line.text.to_owned(), envelope.labels.pod.map(str::to_owned)));
    }

    fn problem(&mut self, problem: Problem) {
        self.problems.push(problem);
    }
}

fn decode(record: &[u8]) -> Decoded {
    let mut decoded = Decoded::default();
    Decoder::default().decode(record, &Envelope::default(), &mut decoded);
    decoded
}

#[track_caller]
fn assert_decodes(record: &[u8], lines: usize, problems: &[Problem]) {
    let decoded = decode(record);
    assert_eq!((decoded.lines.len(), &*decoded.problems), (lines, problems));
    assert!(decoded.lines.iter().all(|(text, pod)| text.contains(TEXT) && pod.as_deref() == Some("web")));
}

fn tree_bytes(value: &Value<'_>) -> usize {
    match value {
        Value::List(items) => items.capacity() * size_of::<Value>() + items.iter().map(tree_bytes).sum::<usize>(),
        Value::Map(entries) => {
            let values = entries.iter().map(|(_, value)| tree_bytes(value));
            entries.capacity() * size_of::<value::Entry>() + values.sum::<usize>()
        }
        _ => 0,
    }
}

fn many(member: &str) -> String {
    vec![member; MANY].join(",")
}

fn field(number: u8, contents: &[u8]) -> Vec<u8> {
    let mut field = vec![(number << 3) | 2];
    prost::encode_length_delimiter(contents.len(), &mut field).unwrap();
    field.extend(contents);
    field
}

fn protobuf_request(records: &[u8]) -> Vec<u8> {
    let pod = [field(1, b"k8s.pod.name"), field(2, &field(1, b"web"))].concat();
    field(1, &[field(1, &field(1, &pod)), field(2, records)].concat())
}

fn protobuf_record(attributes: &[u8]) -> Vec<u8> {
    field(2, &[attributes, &field(5, &field(1, TEXT.as_bytes()))].concat())
}

fn json_resource(records: &str) -> String {
    let resource = r#"{"attributes":[{"key":"k8s.pod.name","value":{"stringValue":"web"}}]}"#;
    format!(r#"{{"scopeLogs":[{{"logRecords":[{records}]}}],"resource":{resource}}}"#)
}

#[test]
fn json_keeps_its_text_and_pod_after_any_crowd() {
    let bushy = (0..6).fold("0".to_owned(), |inner, _| format!("[{}]", [&*inner; 8].join(",")));
    for crowd in [
        format!("[{}]", many("0")),
        format!("[{}]", many(r#"{"":{"":0}}"#)),
        format!("{{{}}}", many(r#""a":0"#)),
        bushy,
    ] {
        let record = format!(r#"{{"crowd":{crowd},"log":"{TEXT}","kubernetes":{{"pod_name":"web"}}}}"#);
        assert_decodes(record.as_bytes(), 1, &[Problem::Undecodable]);
        assert!(tree_bytes(&json::parse(record.as_bytes()).unwrap()) < 6 << 20);
    }
}

#[test]
fn long_text_is_kept_in_the_middle_of_a_crowd() {
    let record = format!(r#"{{"kubernetes":{{"pod_name":"web"}},"errors":[{0},"{TEXT}",{0}]}}"#, many("0"));
    assert_decodes(record.as_bytes(), 1, &[Problem::Undecodable]);
}

#[test]
fn messagepack_keeps_its_text_and_pod_after_a_crowd() {
    let mut record = b"\x83\xa5crowd".to_vec();
    rmp::encode::write_array_len(&mut record, MANY as u32).unwrap();
    record.extend(b"\x91\x00".repeat(MANY));
    record.extend(b"\xaakubernetes\x81\xa8pod_name\xa3web\xa3log");
    rmp::encode::write_str(&mut record, TEXT).unwrap();
    assert_decodes(&record, 1, &[Problem::Undecodable]);
    assert!(tree_bytes(&msgpack::read(&mut &*record).unwrap().0) < 6 << 20);
}

#[test]
fn an_otlp_record_keeps_its_body_beside_a_crowd_of_attributes() {
    let request = protobuf_request(&protobuf_record(&field(6, b"").repeat(MANY)));
    assert_decodes(&request, 1, &[Problem::Undecodable]);
    otlp::read_protobuf(&request, |_, record| assert!(tree_bytes(&record.attributes) < 6 << 20));

    let record = format!(r#"{{"attributes":[{}],"body":{{"stringValue":"{TEXT}"}}}}"#, many("{}"));
    let request = format!(r#"{{"resourceLogs":[{}]}}"#, json_resource(&record));
    assert_decodes(request.as_bytes(), 1, &[Problem::Undecodable]);
}

#[test]
fn a_long_batch_loses_nothing() {
    let lines = 30_000;
    assert_decodes(&protobuf_request(&protobuf_record(b"").repeat(lines)), lines, &[]);

    let record = format!(r#"{{"body":{{"stringValue":"{TEXT}"}}}}"#);
    for resources in
        [json_resource(&vec![&*record; lines].join(",")), vec![json_resource(&record); lines / 3].join(",")]
    {
        let request = format!(r#"{{"resourceLogs":[{resources}]}}"#);
        assert_decodes(request.as_bytes(), resources.matches(TEXT).count(), &[]);
    }

    let event = format!(r#"{{"involvedObject":{{"kind":"Pod","name":"web"}},"reason":"Failed","message":"{TEXT}"}}"#);
    assert_decodes(format!(r#"{{"items":[{}]}}"#, vec![event; lines].join(",")).as_bytes(), lines, &[]);
}

#[test]
fn a_malformed_or_endlessly_nested_otlp_value_costs_only_itself() {
    let nested = (0..1000).fold(Vec::new(), |inner, _| field(5, &field(1, &inner)));
    for value in [&nested[..], b"\x0a\x7f"] {
        assert_decodes(&protobuf_request(&protobuf_record(&field(6, &field(2, value)))), 1, &[Problem::Undecodable]);
    }
}

#[test]
fn a_cut_otlp_request_is_counted_and_matched_as_text() {
    let request = protobuf_request(&protobuf_record(b"").repeat(2));
    let mut decoded = Decoded::default();
    Decoder::new(Format::OtlpProtobuf, None).decode(&request[..request.len() - 1], &Envelope::default(), &mut decoded);
    assert_eq!(decoded.problems, [Problem::Undecodable]);
    assert!(decoded.lines.iter().any(|(text, _)| text.contains(TEXT)));
}
