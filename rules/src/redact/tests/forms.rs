//! Secrets in configuration, commands and addresses, and the talk that looks like them.

use super::*;

#[test]
fn a_password_is_removed_wherever_its_name_stands() {
    let forms = [
        "PGPASSWORD={} psql",
        "DB_PASS={} run",
        "Server=a;Uid=b;Pwd={};",
        "aws_secret_access_key = {}",
        "Endpoint=sb://a/;SharedAccessKeyName=r;SharedAccessKey={}",
        "    client-key-data: {}",
        r#"password => "{}""#,
        r#"{"password" : "{}","a":1}"#,
        r#"{\\\"password\\\":\\\"{}\\\"}"#,
        "<password>{}</password>",
        "machine git.test\nlogin me\npassword {}",
        "{'name': 'DB_PASSWORD', 'value': '{}'}",
        "EnvVar{Name:DB_PASSWORD,Value:{},ValueFrom:nil,}",
        r#"{"name":"API_TOKEN","value":"{}"}"#,
        r#"{\"name\":\"API_TOKEN\",\"value\":\"{}\"}"#,
        "    - name: SIGNING_SECRET\n      value: {}",
    ];
    assert_removed("hunter2", &forms);
    assert_removed(r#"two \"quoted\" words"#, &[r#"{"password":"{}","a":1}"#]);
}

#[test]
fn a_password_is_removed_from_commands() {
    let forms = [
        "run --password={} now",
        "run --db-password\t{} now",
        "run --token={} now",
        "run --api-key '{}' now",
        "kubeadm join --certificate-key {}",
        r#"Args:["--password", "{}"]"#,
        "  - --client-secret\n  - {}",
        "curl -u admin:{} https://a.test",
        "curl -X PUT -sSu 'admin:{}' https://a.test",
        "skopeo copy --dest-creds=me:{} a b",
        "docker login -u me -p {} registry.test",
        "sshpass -p {} ssh -p 22 host",
        "mysqldump -h db -P3306 -p{} --user=root shop",
        "redis-cli -h cache -a {} ping",
    ];
    assert_removed("hunter2", &forms);
}

#[test]
fn a_password_is_removed_from_addresses() {
    for secret in ["hunter2", "p@ss", "1a/b+c"] {
        assert_removed(
            secret,
            &["postgres://app:{}@db/app", "redis://:{}@cache:6379", "pg://me@corp:{}@db", "app:{}@tcp(db:3306)/app"],
        );
    }
    assert_removed(&"0a".repeat(20), &["git clone https://{}@git.test/a.git", "GET /blob?sv=1&sig={}"]);
}

#[test]
fn a_token_is_removed_after_its_name() {
    let forms = [
        "curl -H 'Authorization: Bearer {}' x",
        "Authorization: Basic {}",
        "Authorization: {}",
        "Authorization: SSWS {}",
        r#"Header{"Authorization":[]string{"Basic {}"}}"#,
        "?auth=Bearer%20{}",
        "PRIVATE-TOKEN: {}",
        "Cookie: session={}",
        "    token: {}",
        r#"{"auths":{"registry.test":{"auth":"{}"}}}"#,
        "  .dockerconfigjson: {}",
    ];
    assert_removed("ab3dEf6hIj9lMn2p", &forms);
    assert_removed("abcdefgh1ijklm", &["token: {}"]);
    assert_removed("abcdefgh:ijklmnop", &["token={}"]);
    assert_removed(r#"; session="hunter2""#, &["Cookie: a={}"]);
    assert_removed("onlyletters", &[r#"Config{BearerToken:"{}"}"#, r#""access_token": "{}""#, "X-Auth-Token: {}"]);
}

#[test]
fn a_key_is_removed_by_its_shape() {
    let prefixes = "AIza ya29. GOCSPX- abc8Q~ ghp_ github_pat_ glpat- glcbt- ATATT3 ATBB sha256~ k8s-aws-v1. hvs. \
                        dop_v1_ dckr_pat_ xoxb- AGE-SECRET-KEY- npm_ hooks.slack.com/services/ LS0tLS1CRUdJTi \
                        YXBpVmVyc2lvbjogdjEK";
    let keys = prefixes.split(' ').map(|prefix| format!("{prefix}{}", "x".repeat(36))).chain([
        format!("eyJ{0}.eyJ{0}.{0}", "aB3".repeat(5)),
        format!("AKIA{}", "EXAMPLE0".repeat(2)),
        format!("{:?}", b"-----BEGIN A").trim_matches(['[', ']']).replace(',', ""),
        b"-----BEGIN A".map(|byte| format!("{byte:#x}")).join(", "),
    ]);
    keys.for_each(|key| assert_removed(&key, &["got [{}] back"]));
    assert_removed(r"\nMIIEow\n", &["-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----"]);
}

#[test]
fn talk_of_secrets_is_kept() {
    for text in [
        r#"secret="shop/db-tls" not found"#,
        "failed to fetch token: connection refused",
        "failed to refresh token: NoCredentialProviders",
        "failed to get token: InvalidIdentityTokenException",
        "auth::password::tests::rejects_short",
        "open /run/secrets/api-key: permission denied",
        r#"error syncing "shop/db-password": secret "db" not found"#,
        "Access denied for user 'app' (using password: YES)",
        "flag --token is required with --enable-bootstrap-token=true",
        "http://svc:8080,owner:me@corp.test",
        "invalid bearer token",
        "authorization: Unauthorized",
        "open /etc/passwd: permission denied",
        "image a:1@sha256:ab",
        "docker://nginx:latest@sha256:ab",
        "docker://registry.test:5000/shop/api@sha256:ab",
        "GET https://[::1]:443/@v/list",
        "docker run --user 1000:1000 -p 80:80 shop",
        "docker login --password-stdin && mkdir -p out",
        "kubectl logs mysql -n shop -p --tail 5",
        "kubeadm join --token-ttl 1h --token --help",
        "EnvVar{Name:DB_PASSWORD,Value:,ValueFrom:&EnvVarSource{",
        r#"password="" second_pass=true PWD=/src npm_config_cache_directory_of_the_build=/cache"#,
    ] {
        assert_eq!(clean(text), text);
    }
}

#[test]
fn a_name_is_known_by_its_words() {
    let certain = [
        "SECRET={}",
        "ARM_ACCESS_KEY={} run",
        "DEPLOY_KEY={}",
        "CLIENT_SECRET_B64={}",
        "CLOUD_CREDENTIALS={}",
        "DB_PASSWORD_2={}",
        "--set webhook.secret={},replicas=2",
        "--set-string github.privateKey={}",
        "--from-literal=adminPassword={}",
        "password:\n  value: {}",
        "run -password {} now",
        "?next=password%3D{}",
        r#"data["password"] = "{}""#,
        "[{API_SECRET {} nil}]",
    ];
    assert_removed("word", &certain);
    assert_removed("Zq7xK2mVw9Lp4Rt8", &["secret={}", r#"Credentials:"{}""#, "hostKey: {}", "--secret {}"]);
    assert_removed("Zq7xK2mVw9Lp4Rt8", &["tls.key: {}", "private key: {}", "auth={}", "the password is {} now"]);
}

#[test]
fn a_password_is_removed_with_its_punctuation() {
    for secret in ["a,b", "a;b", "a&b", "it's", "(a)b", "[a]b", "{a}", "<a>b", "a(b)"] {
        assert_removed(secret, &["password={} user=me", "?password={}&user=me"]);
    }
    assert_removed("two words", &["  password: {}\n  user: me"]);
}

#[test]
fn references_to_secrets_are_kept() {
    for text in [
        r#"secret "foo" not found"#,
        r#"failed to get secret: secrets "db-1" is forbidden"#,
        r#"Secret="shop/default-token-x7k2p" key="shop/web-5d1e""#,
        "SECRET_NAME=db TOKEN_FILE=token SSH_PUBLIC_KEY=ssh-rsa",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/account/key.json",
        "--set auth.existingSecret=db --set tls.secretName=web-tls",
        "imagePullSecrets:\n- name: registry",
        "password:\n  secretKeyRef:\n    name: db",
        r#""password":{"name":"db","key":"pw"}"#,
        "Secret:&SecretVolumeSource{SecretName:db,Items:[]KeyToPath{},},ServiceAccountToken:nil,",
        "automountServiceAccountToken: false",
        "  GITHUB_TOKEN: ***",
        "topologyKey: kubernetes.io/hostname",
        r#"msg="wrong password:" user="me""#,
        "--- PASS: TestWaitForIt (0.01s)",
        "{User:root SSHKey: SSHPort:22 Pwd: Mode:2}",
        "failed to list *v1.Secret: timed out",
        r#"volume "signing-key" : kubernetes.io/csi: no driver"#,
        r#"echo "A_TOKEN=" >> "$FILE""#,
        "the password is too short for key TestWaitForIt",
        "--- PASS: TestPassword/empty_token (0.01s)",
    ] {
        assert_eq!(clean(text), text);
    }
}
