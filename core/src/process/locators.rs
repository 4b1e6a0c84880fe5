//! The variables that tell a tool where its daemon, home or registry is. A child gets these without asking, because they
//! grant nothing. One that does grant access, such as `SSH_AUTH_SOCK`, does not belong here.

use std::collections::HashMap;
use std::path::Path;

const LOCATORS: &str = "\
    DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS DOCKER_TLS_VERIFY DOCKER_API_VERSION \
    CONTAINER_HOST CONTAINER_CONNECTION \
    NPM_CONFIG_REGISTRY NPM_CONFIG_USERCONFIG NPM_CONFIG_PREFIX NPM_CONFIG_CACHE NPM_CONFIG_CAFILE \
    YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY BUN_CONFIG_REGISTRY \
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_CONFIG_FILE PIP_CERT PIPX_HOME \
    UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_CONFIG_FILE UV_CACHE_DIR UV_TOOL_DIR \
    UV_PYTHON_INSTALL_DIR UV_NATIVE_TLS \
    NVM_DIR VOLTA_HOME FNM_DIR PNPM_HOME BUN_INSTALL DENO_DIR ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PYENV_ROOT \
    RBENV_ROOT CARGO_HOME RUSTUP_HOME GOPATH GOROOT GOPROXY JAVA_HOME DOTNET_ROOT";

/// Those of the app, or else of `shell`, that can be passed on. npm reads its own in either case.
pub(super) fn locators(shell: Option<&HashMap<String, String>>) -> HashMap<String, String> {
    let of_shell = shell.into_iter().flatten().map(|(name, value)| (name.clone(), value.clone()));
    let of_app =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let is_locator = |name: &str| LOCATORS.split_whitespace().any(|locator| name.eq_ignore_ascii_case(locator));
    let mut found: HashMap<_, _> = of_shell.chain(of_app).filter(|(name, _)| is_locator(name)).collect();
    found.retain(|_, value| !may_hold_password(value));
    found
}

/// Registries also take a token as the user's name or in the query. Only for SSH is a name alone just a name.
fn may_hold_password(value: &str) -> bool {
    if let Some((user, _)) = value.strip_prefix("ssh://").and_then(|address| address.rsplit_once('@')) {
        return user.contains(':');
    }
    let is_path = Path::new(value).is_absolute() && !value.contains("://");
    !is_path && value.contains(['@', '?'])
}
