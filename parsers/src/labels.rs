//! Where a line came from, and the places that say so: pod labels and file paths.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::workload_of;

/// The one list of the labels. It passes their names to the macro `$define`.
macro_rules! with_label_names {
    ($define:ident) => {
        $define!(
            cluster,
            job,
            run,
            pull_request,
            commit,
            url,
            namespace,
            workload,
            pod,
            container,
            node,
            image,
            origin
        );
    };
}
pub(crate) use with_label_names;

macro_rules! define_label_set {
    ($($name:ident),*) => {
        pub const LABEL_NAMES: &[&str] = &[$(stringify!($name)),*];

        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        pub struct LabelSet<T> {
            $(pub $name: Option<T>,)*
        }

        impl<T> LabelSet<T> {
            /// Asks `value_of` for each label, by name.
            pub fn from_fn(mut value_of: impl FnMut(&'static str) -> Option<T>) -> Self {
                LabelSet { $($name: value_of(stringify!($name))),* }
            }

            pub fn get(&self, name: &str) -> Option<&T> {
                match name {
                    $(stringify!($name) => self.$name.as_ref(),)*
                    _ => None,
                }
            }

            pub fn slot(&mut self, name: &str) -> Option<&mut Option<T>> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }

            /// In the order of [`LABEL_NAMES`].
            pub fn values(&self) -> impl Iterator<Item = &Option<T>> {
                [$(&self.$name),*].into_iter()
            }

            /// The labels that are known, with their names.
            pub fn iter(&self) -> impl Iterator<Item = (&'static str, &T)> {
                let all = [$((stringify!($name), &self.$name)),*];
                all.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)))
            }

            pub fn map<'a, U>(&'a self, mut convert: impl FnMut(&'a T) -> U) -> LabelSet<U> {
                LabelSet { $($name: self.$name.as_ref().map(&mut convert)),* }
            }

            /// These labels, with their blanks filled from `other`.
            pub fn or(self, other: Self) -> Self {
                LabelSet { $($name: self.$name.or(other.$name)),* }
            }
        }
    };
}
with_label_names!(define_label_set);

/// What is known of a line's source. An outer wrapper's word stands; inner ones fill the blanks.
pub type Labels<'a> = LabelSet<&'a str>;
pub type OwnedLabels = LabelSet<String>;

/// The values of the label `origin`: a CI system's pod or a test suite, and anything else.
pub const ORIGIN_CI: &str = "ci";
pub const ORIGIN_WORKLOAD: &str = "workload";

impl OwnedLabels {
    pub fn borrowed(&self) -> Labels<'_> {
        self.map(String::as_str)
    }
}

/// Pod labels by preference, with `.` and `/` as `_` since shippers rewrite them.
const JOB_LABELS: &[&str] = &[
    "prow_k8s_io_job",
    "tekton_dev_pipeline",
    "tekton_dev_task",
    "workflows_argoproj_io_workflow-template",
    "workflows_argoproj_io_cron-workflow",
    "job_runner_gitlab_com_name",
    "project_runner_gitlab_com_name",
    "actions_github_com_scale-set-name",
];
const RUN_LABELS: &[&str] = &[
    "prow_k8s_io_build-id",
    "prow_k8s_io_id",
    "tekton_dev_pipelineRun",
    "tekton_dev_taskRun",
    "job_runner_gitlab_com_id",
];
/// Workflows and Jobs are named after their template, with a suffix for each run.
const WORKFLOW_LABELS: &[&str] = &["workflows_argoproj_io_workflow"];
const PLAIN_JOB_LABELS: &[&str] = &["batch_kubernetes_io_job-name", "job-name"];
/// Jenkins' path of a build: `job/<name>/<number>/`, with a further `job/<name>` for each folder.
const JENKINS_RUN_LABELS: &[&str] = &["runUrl"];
/// These mark the pod of a GitLab job, a Jenkins agent or an Actions runner, and name no run.
const RUNNER_LABELS: &[&str] = &[
    "job_runner_gitlab_com_pod",
    "jenkins_label",
    "jenkins_label-digest",
    "actions-ephemeral-runner",
    "actions-runner",
];
const PULL_REQUEST_LABELS: &[&str] = &["prow_k8s_io_refs_pull", "pipelinesascode_tekton_dev_pull-request"];
/// The pods of Prow and Jenkins carry no commit in their labels or annotations.
const COMMIT_LABELS: &[&str] = &["job_runner_gitlab_com_sha", "pipelinesascode_tekton_dev_sha"];
/// The run's own page.
const URL_LABELS: &[&str] = &["job_runner_gitlab_com_url", "pipelinesascode_tekton_dev_log-url", "buildUrl"];

impl<'a> Labels<'a> {
    /// Labels from named values such as Kafka headers: our own names, or a CI system's pod labels.
    pub fn from_pairs(pairs: impl Iterator<Item = (&'a [u8], &'a str)> + Clone) -> Labels<'a> {
        Labels::from_fn(|name| best(pairs.clone(), &[name])).with_origin_of_run().or(Labels::from_pod_labels(pairs))
    }

    /// A run that is named outright is a CI system's, even if its pod is that of a plain Job.
    pub(crate) fn with_origin_of_run(self) -> Labels<'a> {
        Labels { origin: self.origin.or(self.run.and(Some(ORIGIN_CI))), ..self }
    }

    /// What a pod's labels say of its run, and whether it is a CI system's.
    pub(crate) fn from_pod_labels(pairs: impl Iterator<Item = (&'a [u8], &'a str)> + Clone) -> Labels<'a> {
        let label = |names| best(pairs.clone(), names);
        let (workflow, plain_job) = (label(WORKFLOW_LABELS), label(PLAIN_JOB_LABELS));
        let jenkins = label(JENKINS_RUN_LABELS)
            .and_then(|path| path.strip_prefix("job/")?.trim_end_matches('/').rsplit_once('/'));
        let ci_run = label(RUN_LABELS).or(workflow).or(jenkins.map(|(_, number)| number));
        let is_ci =
            ci_run.or_else(|| label(RUNNER_LABELS)).is_some() || matches!(label(&["jenkins"]), Some("slave" | "agent"));
        // Tekton names a pipeline or a task that is written into its run after that run.
        let job = label(JOB_LABELS).map(|job| if Some(job) == ci_run { without_generated_suffix(job) } else { job });
        let job = job.or(jenkins.map(|(job, _)| job));
        Labels {
            job: job.or(workflow.or(plain_job).map(without_generated_suffix)),
            run: ci_run.or(plain_job),
            pull_request: label(PULL_REQUEST_LABELS),
            commit: ci_run.and_then(|_| label(COMMIT_LABELS)),
            url: ci_run.and_then(|_| label(URL_LABELS)),
            origin: if is_ci { Some(ORIGIN_CI) } else { plain_job.and(Some(ORIGIN_WORKLOAD)) },
            ..Labels::default()
        }
    }

    /// These labels with what follows from them: the workload of a pod, the origin, and the run of a CI runner's pod.
    pub fn completed(self) -> Labels<'a> {
        let is_runner = self.origin == Some(ORIGIN_CI) || self.pod.is_some_and(is_gitlab_job);
        let is_ci = is_runner || (self.run.is_some() && self.origin != Some(ORIGIN_WORKLOAD));
        Labels {
            run: self.run.or(self.pod.filter(|_| is_runner)),
            workload: self.workload.or(self.pod.map(|pod| workload_of(pod, self.node))),
            origin: Some(if is_ci { ORIGIN_CI } else { ORIGIN_WORKLOAD }),
            ..self
        }
    }

    /// What a path says: the kubelet's two layouts, and Prow's artifact folders.
    pub fn from_path(path: &'a str) -> Labels<'a> {
        let kubelet = pods_folder(path).or_else(|| containers_folder(path));
        kubelet.unwrap_or_default().or(prow_artifacts(path).unwrap_or_default())
    }
}

fn best<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a str)>, names: &[&str]) -> Option<&'a str> {
    let same = |key: &[u8], name: &str| {
        key.len() == name.len()
            && key
                .iter()
                .zip(name.bytes())
                .all(|(&got, wanted)| got == wanted || (wanted == b'_' && b"./".contains(&got)))
    };
    pairs
        .filter(|(_, value)| !value.is_empty())
        .filter_map(|(key, value)| Some((names.iter().position(|name| same(key, name))?, value)))
        .min_by_key(|(preference, _)| *preference)
        .map(|(_, value)| value)
}

/// `runner-<token>-project-<id>-concurrent-<slot>`. Older runners give their pods no label to tell them by.
fn is_gitlab_job(pod: &str) -> bool {
    pod.starts_with("runner-") && pod.contains("-project-") && pod.contains("-concurrent-")
}

fn without_generated_suffix(name: &str) -> &str {
    let generated = |suffix: &str| {
        suffix.bytes().all(|byte| byte.is_ascii_digit())
            || (suffix.len() == 5 && !suffix.contains(['a', 'e', 'i', 'o', 'u']))
    };
    name.rsplit_once('-').filter(|(_, suffix)| generated(suffix)).map_or(name, |(stem, _)| stem)
}

/// `…/<namespace>_<pod>_<uid>/<container>/<restarts>.log`
fn pods_folder(path: &str) -> Option<Labels<'_>> {
    let mut parts = path.rsplit('/');
    let (file, container, folder) = (parts.next()?, parts.next()?, parts.next()?);
    let mut names = folder.splitn(3, '_');
    let (namespace, pod, uid) = (names.next()?, names.next()?, names.next()?);
    let is_uid = uid.len() >= 32 && uid.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    (is_uid && file.contains(".log")).then(|| pod_labels(namespace, pod, container))
}

/// `…/<pod>_<namespace>_<container>-<id>.log`, also as the end of a Fluent Bit tag.
fn containers_folder(path: &str) -> Option<Labels<'_>> {
    let file = path.rsplit('/').next()?;
    let file = file.split_once("var.log.containers.").map_or(file, |(_, name)| name);
    let (names, id) = file.strip_suffix(".log")?.rsplit_once('-')?;
    let mut names = names.splitn(3, '_');
    let (pod, namespace, container) = (names.next()?, names.next()?, names.next()?);
    (id.len() == 64).then(|| pod_labels(namespace, pod, container))
}

fn pod_labels<'a>(namespace: &'a str, pod: &'a str, container: &'a str) -> Labels<'a> {
    Labels { namespace: Some(namespace), pod: Some(pod), container: Some(container), ..Labels::default() }
}

/// `logs/<job>/<build>/…` or `pr-logs/pull/[<repository>/]<number>/<job>/<build>/…`
fn prow_artifacts(path: &str) -> Option<Labels<'_>> {
    let is_number = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let (mut before_job, mut job) = ("", "");
    for part in path.split('/') {
        if (18..=20).contains(&part.len()) && is_number(&part) && !job.is_empty() {
            let pull_request = Some(before_job).filter(|number| is_number(number) && path.contains("pr-logs/"));
            return Some(Labels { job: Some(job), run: Some(part), pull_request, ..Labels::default() });
        }
        (before_job, job) = (job, part);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ci(pairs: &[(&'static str, &'static str)]) -> [Option<&'static str>; 3] {
        let labels = Labels::from_pod_labels(pairs.iter().map(|(key, value)| (key.as_bytes(), *value)));
        [labels.job, labels.run, labels.pull_request]
    }

    #[test]
    fn each_ci_system_names_its_job_and_run() {
        let prow = [("prow_k8s_io/job", "e2e"), ("prow.k8s.io/build-id", "7"), ("prow.k8s.io/refs.pull", "12")];
        assert_eq!(ci(&prow), [Some("e2e"), Some("7"), Some("12")]);
        let tekton = [("tekton.dev/taskRun", "t"), ("tekton.dev/pipeline", "p"), ("tekton.dev/pipelineRun", "p-1")];
        assert_eq!(ci(&tekton), [Some("p"), Some("p-1"), None]);
        let inline = [("tekton.dev/pipeline", "on-push-x7k2p"), ("tekton.dev/pipelineRun", "on-push-x7k2p")];
        assert_eq!(ci(&inline), [Some("on-push"), Some("on-push-x7k2p"), None]);
        let inline_task = [("tekton.dev/task", "lint-x7k2p"), ("tekton.dev/taskRun", "lint-x7k2p")];
        assert_eq!(ci(&inline_task), [Some("lint"), Some("lint-x7k2p"), None]);
        let numbered = [("tekton.dev/pipeline", "release-2"), ("tekton.dev/pipelineRun", "release-2-x7k2p")];
        assert_eq!(ci(&numbered)[0], Some("release-2"));
        assert_eq!(ci(&[("workflows.argoproj.io/workflow", "soak-x7k2p")]), [Some("soak"), Some("soak-x7k2p"), None]);
        assert_eq!(ci(&[("job-name", "smoke-tests")]), [Some("smoke-tests"), Some("smoke-tests"), None]);
    }

    #[test]
    fn a_runs_pod_names_its_commit_and_its_page() {
        let of = |pairs: &[(&'static str, &'static str)]| {
            let labels = Labels::from_pod_labels(pairs.iter().map(|(key, value)| (key.as_bytes(), *value)));
            [labels.commit, labels.url].map(Option::unwrap_or_default)
        };
        let gitlab = [
            ("job.runner.gitlab.com/id", "16"),
            ("job.runner.gitlab.com/before_sha", "0a1b2c3"),
            ("job.runner.gitlab.com/sha", "4d5e6f7"),
            ("job.runner.gitlab.com/url", "https://gitlab.test/shop/-/jobs/16"),
        ];
        assert_eq!(of(&gitlab), ["4d5e6f7", "https://gitlab.test/shop/-/jobs/16"]);
        let tekton = [
            ("tekton.dev/pipelineRun", "p-1"),
            ("pipelinesascode.tekton.dev/sha-url", "https://forge.test/commit/4d5e6f7"),
            ("pipelinesascode.tekton.dev/sha", "4d5e6f7"),
            ("pipelinesascode.tekton.dev/log-url", "https://console.test/p-1"),
        ];
        assert_eq!(of(&tekton), ["4d5e6f7", "https://console.test/p-1"]);
        let jenkins = [("buildUrl", "https://jenkins.test/job/shop/18/"), ("runUrl", "job/shop/18/")];
        assert_eq!(of(&jenkins), ["", "https://jenkins.test/job/shop/18/"]);
        // A workload may note the build that made it.
        assert_eq!(of(&jenkins[..1]), ["", ""]);
    }

    #[test]
    fn runners_pods_are_ci_and_a_cron_jobs_are_not() {
        let of = |pod, pairs: &[(&'static str, &'static str)]| {
            let labels = Labels::from_pod_labels(pairs.iter().map(|(key, value)| (key.as_bytes(), *value)));
            let Labels { origin, job, run, .. } = Labels { pod: Some(pod), ..labels }.completed();
            [origin, job, run].map(Option::unwrap_or_default)
        };
        assert_eq!(of("a", &[("job-name", "backup-29001234")]), ["workload", "backup", "backup-29001234"]);
        assert_eq!(of("a", &[("app", "gitlab-runner"), ("jenkins", "master")]), ["workload", "", ""]);
        let gitlab = [("job.runner.gitlab.com/id", "16"), ("job.runner.gitlab.com/name", "package")];
        assert_eq!(of("a", &gitlab), ["ci", "package", "16"]);
        let old_gitlab = "runner-3lj4ihzt1-project-69-concurrent-0-shpvdimu";
        assert_eq!(of(old_gitlab, &[]), ["ci", "", old_gitlab]);
        assert_eq!(of("a", &[("jenkins/label", "go"), ("runUrl", "job/shop/18/")]), ["ci", "shop", "18"]);
        assert_eq!(of("a", &[("jenkins", "slave")]), ["ci", "", "a"]);
        let actions = [("actions-ephemeral-runner", "True"), ("actions.github.com/scale-set-name", "large")];
        assert_eq!(of("a", &actions), ["ci", "large", "a"]);
        assert_eq!(of("listener", &actions[1..])[0], "workload");
    }

    #[test]
    fn paths_name_pods_and_prow_runs() {
        let pods = format!("/var/log/pods/shop_web-0_{}/app/0.log.20260101-000000", "a".repeat(32));
        let containers = format!("/var/log/containers/web-0_shop_app-{}.log", "b".repeat(64));
        assert_eq!(Labels::from_path(&pods), pod_labels("shop", "web-0", "app"));
        assert_eq!(Labels::from_path(&containers), pod_labels("shop", "web-0", "app"));
        let prow = Labels::from_path("pr-logs/pull/org_repo/31/pull-e2e/1960000000000000001/build-log.txt");
        assert_eq!(
            [prow.job, prow.run, prow.pull_request],
            [Some("pull-e2e"), Some("1960000000000000001"), Some("31")]
        );
        assert_eq!(Labels::from_path("my_test_logs/a/b.log"), Labels::default());
    }
}
