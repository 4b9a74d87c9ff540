//! The environment of a child process, built from an allowlist.
//!
//! A variable passes if toolchains need it and it does not look like a secret, or if the user
//! asks for it. A provider's key never passes, under any name.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use cowrite_config::redact;

use crate::login_path;

/// Whole names, which are known to hold no secret even where they sound like one.
const NAMES: &str = "
    PATH HOME USER LOGNAME SHELL HOSTNAME TMPDIR TMP TEMP TZ TZDIR LANG LANGUAGE LOCALE_ARCHIVE CI
    DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK GNUPGHOME KUBECONFIG
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE
    REQUESTS_CA_BUNDLE GIT_SSL_CAINFO GIT_EXEC_PATH GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM
    GIT_CONFIG_NOSYSTEM GIT_SSH GIT_SSH_COMMAND GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME
    GIT_COMMITTER_EMAIL CC CXX CPP AR AS LD FC NM RANLIB STRIP CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
    LDLIBS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH
    DYLD_FALLBACK_LIBRARY_PATH MAKEFLAGS MANPATH SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET
    SOURCE_DATE_EPOCH VIRTUAL_ENV CLASSPATH IN_NIX_SHELL PROTOC R_LIBS R_LIBS_USER
    GOPATH GOROOT GOBIN GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB
    GOINSECURE GOOS GOARCH GOENV GOWORK GOTOOLCHAIN GOEXPERIMENT GOMAXPROCS GO111MODULE
    DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY DOCKER_BUILDKIT
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME USERDOMAIN HOMEDRIVE HOMEPATH
    APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 COMMONPROGRAMFILES
    PSMODULEPATH OS NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE INCLUDE LIB LIBPATH VSINSTALLDIR
    VCINSTALLDIR WINDOWSSDKDIR";

/// Families of names, whose members pass unless they sound like a secret.
const FAMILIES: &str = "
    LC_* XDG_* *_HOME *_ROOT CARGO_* RUST* SCCACHE_* CCACHE_* CMAKE_* PKG_CONFIG* OPENSSL_* LLVM_*
    LIBCLANG_* VCPKG_* CONAN_* CUDA_* NIX_* HOMEBREW_* ASDF_* MISE_* NODE_* NPM_CONFIG_* NVM_* FNM_*
    YARN_* PNPM_* COREPACK_* BUN_* DENO_* PLAYWRIGHT_* PYTHON* PYENV_* PYTEST_* PIP_* PIPX_* PIPENV_*
    UV_* POETRY_* CONDA_* MAMBA_* CGO_* JAVA_* JDK_* MAVEN_* GRADLE_* SBT_* SDKMAN_* ANDROID_*
    DOTNET_* NUGET_* RUBY* RBENV_* GEM_* BUNDLE_PATH BUNDLE_GEMFILE BUNDLE_APP_CONFIG COMPOSER_* PHP_*
    PERL* LUA_* MIX_* ERL_* OPAM* GHCUP_* CABAL_* JULIA_* ZIG_* PUB_* FLUTTER_* SWIFT_* WSL*";

const SECRET_WORDS: [&str; 11] = [
    "KEY",
    "TOKEN",
    "SECRET",
    "PASS",
    "PWD",
    "CREDENTIAL",
    "AUTH",
    "COOKIE",
    "PRIVATE",
    "_OTP",
    "CONNECTION_STRING",
];

/// Nobody is there to page, type a password or close an editor.
const UNATTENDED: [(&str, &str); 13] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "false"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    // Otherwise a Python server's first line stays in its buffer, and a wait for it never ends.
    ("PYTHONUNBUFFERED", "1"),
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
];

/// Has no `Debug`, since the user may have passed secrets through.
#[derive(Clone)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// `passed` is `[commands] env`, and `key_variables` name the providers' keys. The first call
    /// waits for the login shell's `PATH`.
    pub async fn for_child(passed: &[String], key_variables: &[String]) -> Self {
        let mut environment = Self::choose(std::env::vars_os(), passed, key_variables);
        if let Some(path) = login_path::get(key_variables).await {
            environment.0.insert("PATH".into(), path.clone());
        }
        environment
    }

    pub(crate) fn choose(
        inherited: impl Iterator<Item = (OsString, OsString)>,
        passed: &[String],
        key_variables: &[String],
    ) -> Self {
        let chosen = inherited.filter(|(name, value)| {
            let Some(name) = name.to_str() else { return false };
            let value = value.to_string_lossy();
            let is_key = key_variables.iter().any(|key| key.eq_ignore_ascii_case(name));
            if is_key || redact::finds_key(&value) {
                return false;
            }
            passed.iter().any(|pattern| matches(pattern, name))
                || (is_ordinary(&name.to_ascii_uppercase()) && !holds_login(&value))
        });
        let mut environment = Self(chosen.collect());
        // Bash would run this file before the command that was judged.
        environment.0.remove(OsStr::new("BASH_ENV"));
        environment.extend(UNATTENDED);
        environment
    }

    pub(crate) fn extend(
        &mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) {
        self.0.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
    }

    pub fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }
}

fn is_ordinary(name: &str) -> bool {
    NAMES.split_whitespace().any(|known| known == name)
        || (FAMILIES.split_whitespace().any(|family| matches(family, name))
            && !SECRET_WORDS.iter().any(|word| name.contains(word)))
}

/// One `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}

/// As in `https://user:password@host`, or `-Dproxy.password=…` among a JVM's options.
fn holds_login(value: &str) -> bool {
    let has_user = |rest: &str| rest.split(['/', ' ']).next().is_some_and(|at| at.contains('@'));
    let mut urls = value.match_indices("://").map(|(at, _)| (&value[..at], &value[at + 3..]));
    let lower = value.to_ascii_lowercase();
    // The user of an SSH address, as in `DOCKER_HOST`, is only a name.
    urls.any(|(scheme, rest)| !scheme.ends_with("ssh") && has_user(rest))
        || ["password=", "token=", "secret="].iter().any(|option| lower.contains(option))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(variable: &str, passed: &[&str]) -> bool {
        let (name, value) = variable.split_once('=').unwrap_or((variable, "1"));
        let passed: Vec<_> = passed.iter().map(ToString::to_string).collect();
        let inherited = [(name.into(), value.into())].into_iter();
        let keys = ["MODEL_HOME".to_owned()];
        Environment::choose(inherited, &passed, &keys).0.contains_key(OsStr::new(name))
    }

    #[test]
    fn toolchains_get_their_variables_and_secrets_stay_behind() {
        let ordinary = "CARGO_HOME RUSTFLAGS JAVA_HOME npm_config_cache GOPRIVATE SSH_AUTH_SOCK
            GIT_AUTHOR_NAME https_proxy=http://proxy:3128 DOCKER_HOST=ssh://me@box
            NPM_CONFIG_REGISTRY=https://mirror/@scope";
        for variable in ordinary.split_whitespace() {
            assert!(passes(variable, &[]), "{variable}");
        }
        let withheld = "UNKNOWN GITHUB_TOKEN CARGO_REGISTRY_TOKEN npm_config__authToken
            NODE_AUTH_TOKEN UV_PUBLISH_PASSWORD GOOGLE_API_KEY LD_PRELOAD MODEL_HOME
            PIP_INDEX_URL=https://me:pw@mirror/simple MAVEN_OPTS=-Dproxy.Password=x";
        for variable in withheld.split_whitespace() {
            assert!(!passes(variable, &[]), "{variable}");
        }
    }

    #[test]
    fn a_pattern_passes_anything_but_a_provider_key() {
        assert!(passes("APP_TOKEN", &["APP_*"]) && !passes("OTHER_TOKEN", &["APP_*"]));
        assert!(!passes("MODEL_HOME", &["*"]) && !passes("MODEL_HOME", &["MODEL_HOME"]));
        assert!(!passes("BASH_ENV", &["*"]));
    }
}
