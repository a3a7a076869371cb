//! The labels of each log topic's sources, for records that do not say.

use std::collections::BTreeMap;

use flakewatch_parsers::OwnedLabels;
use flakewatch_rules::Wildcards;

pub struct TopicLabels {
    /// By name or glob, the most particular first.
    entries: Vec<(String, OwnedLabels)>,
    everywhere: OwnedLabels,
}

impl TopicLabels {
    pub(super) fn new(entries: BTreeMap<String, OwnedLabels>, everywhere: OwnedLabels) -> TopicLabels {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|(glob, _)| (glob.contains('*'), std::cmp::Reverse(glob.len())));
        TopicLabels { entries, everywhere }
    }

    /// A `*` in a value stands for what the glob's wildcards span in the topic's name.
    pub fn of(&self, topic: &str) -> OwnedLabels {
        let fitting = self.entries.iter().filter(|(glob, _)| Wildcards::new(glob).matches(topic));
        let filled = fitting.map(|(glob, labels)| match glob.find('*').zip(glob.rfind('*')) {
            Some((first, last)) => {
                let spanned = &topic[first..topic.len() - (glob.len() - last - 1)];
                labels.map(|value| value.replace('*', spanned))
            }
            None => labels.clone(),
        });
        filled.chain([self.everywhere.clone()]).fold(OwnedLabels::default(), OwnedLabels::or)
    }
}

#[cfg(test)]
mod tests {
    use flakewatch_rules::parse_yaml;

    use crate::config::Config;

    #[test]
    fn a_name_beats_a_glob_and_a_longer_glob_a_shorter_one() {
        let yaml = "
            labels: {cluster: any, job: all}
            kafka:
              topic_labels:
                logs-*: {cluster: '*'}
                logs-ci-*.v2: {cluster: test-*, job: e2e}
                logs-old: {cluster: west}";
        let labels = parse_yaml::<Config>("config.yaml", yaml).unwrap()[0].topic_labels().unwrap();
        let of = |topic| [labels.of(topic).cluster.unwrap(), labels.of(topic).job.unwrap()];
        assert_eq!(of("logs-east"), ["east", "all"]);
        assert_eq!(of("logs-ci-7.v2"), ["test-7", "e2e"]);
        assert_eq!(of("logs-old"), ["west", "all"]);
        assert_eq!(of("other"), ["any", "all"]);
    }
}
