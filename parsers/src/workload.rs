//! What a pod's name says of the workload that it belongs to.

/// Kubernetes makes hashes and suffixes from consonants and digits.
fn is_generated(part: &str) -> bool {
    part.bytes().all(|byte| byte.is_ascii_alphanumeric() && !b"aeiouy".contains(&byte))
}

/// A Deployment's pod as the Deployment's name and the hash of its template, or a CronJob's as its name and its time.
fn of_template(pod: &str) -> Option<(&str, &str)> {
    let (owner, suffix) = pod.rsplit_once('-')?;
    let (name, hash) = owner.rsplit_once('-')?;
    (suffix.len() == 5 && (6..=10).contains(&hash.len()) && is_generated(hash)).then_some((name, hash))
}

/// The name that a pod shares with those that replace it. `node` is what a static pod's name ends in.
pub fn workload_of<'a>(pod: &'a str, node: Option<&str>) -> &'a str {
    if let Some(name) = node.and_then(|node| pod.strip_suffix(node)?.strip_suffix('-')) {
        return name;
    }
    if let Some((name, _)) = of_template(pod) {
        return name;
    }
    // A long name is cut, which joins its hash to its suffix.
    let varies = |last: &str| last.bytes().all(|byte| byte.is_ascii_digit()) || (last.len() >= 5 && is_generated(last));
    pod.rsplit_once('-').filter(|(_, last)| varies(last)).map_or(pod, |(name, _)| name)
}

/// What changes in the names of a Deployment's pods at each rollout.
pub fn template_hash(pod: &str) -> Option<&str> {
    // All digits are a CronJob's time, which changes at each run.
    of_template(pod).map(|(_, hash)| hash).filter(|hash| !hash.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workload_outlives_its_pods() {
        let pods = [
            ("cart-api-7d9f8b6c5d-x2k9p", "cart-api"),
            ("node-agent-x2k9p", "node-agent"),
            ("store-12", "store"),
            ("backup-29001234-x2k9p", "backup"),
            ("a-long-name-7d9f8x2k9p", "a-long-name"),
            ("kube-scheduler-master-a", "kube-scheduler"),
            ("cart-proxy", "cart-proxy"),
        ];
        for (pod, workload) in pods {
            assert_eq!(workload_of(pod, Some("master-a")), workload);
        }
        assert_eq!([pods[0].0, pods[1].0, pods[3].0].map(template_hash), [Some("7d9f8b6c5d"), None, None]);
    }
}
