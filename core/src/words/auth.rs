//! The messages of `auth`. "It" is the server that the error names.

messages! {
    "auth";
    needs_sign_in(): "it needs a sign-in";
    sign_in_expired(): "the sign-in is no longer valid";
    request_not_covered(): "the sign-in does not cover this request";
    scopes_not_covered(scopes): "the sign-in does not cover the scopes `{scopes}`";
    sign_in_or_use_key(): "Sign in with `login`, or put a key in `headers` if the server takes one.";
    turn_feature_on_or_use_key():
        "It needs a sign-in. Turn that feature on, or put a key in `headers` if the server takes one.";
    account_changed() -> Disconnected: "somebody has signed in or out";

    secret_without_client_id() -> Invalid: "`oauth.client_secret` is set without `oauth.client_id`",
        "Set both, or neither.";
    bad_client_metadata_url() -> Invalid: "`oauth.client_metadata_url` is not an https address with a path";
    bad_redirect_uri(address) -> Invalid: "`oauth.redirect_uri` cannot be {address}",
        "Use http on loopback, https, or a scheme of the app's own.";
    client_credentials_without_client() -> Invalid: "`oauth.client_credentials` is set without a client",
        "Also set `oauth.client_id` and `oauth.client_secret`.";
    check_settings(): "Check the server's address and `oauth`, or tell whoever runs it.";

    unreachable(origin, reason): "could not reach {origin}: {reason}";
    name_not_found(origin, reason): "could not reach {origin} (its name was not found): {reason}";
    check_network(): "Check the network, then try again.";
    address_not_http(url): "refused to sign in through {url}: it is not an http or https address";
    address_not_https(url): "refused to sign in through {url}: it is not an https address";
    address_private(url):
        "refused to sign in through {url}: it is a local or private address, and the server is not there itself";
    bad_issuer_address(reason): "the issuer names a bad address: {reason}";
    bad_request(reason): "{reason}";
    answer_too_large(origin, limit): "{origin} answered with more than {limit} bytes";

    metadata_unavailable(origin, status): "could not find out how to sign in: {origin} answered {status}";
    metadata_redirected(origin): "could not find out how to sign in: {origin} redirects elsewhere, or without end";
    other_resource(resource): "the server's metadata is for another resource: `{resource}`";
    no_metadata(issuer) -> SignIn: "the issuer {issuer} publishes no metadata",
        "Set `oauth.issuer` to the issuer's address, or tell whoever runs the server.";
    issuer_mismatch(expected, found) -> SignIn: "issuer mismatch: the metadata of {expected} names `{found}`",
        "If you trust that issuer for this server, set `oauth.issuer` to it.";
    endpoints_elsewhere(issuer) -> SignIn:
        "the issuer {issuer} publishes no metadata, and the server would have the client secret sent elsewhere",
        "Set `oauth.issuer` to the address at which the issuer publishes its metadata.";
    not_asked() -> SignIn: "the server has not asked for a sign-in",
        "Some servers ask only when a tool is called. Call one, then sign in.";
    protected_parameter(name) -> Invalid: "`oauth.params` cannot set `{name}`, which protects the sign-in",
        "Remove it from `oauth.params`.";
    assume_pkce(): "If it supports PKCE without saying so, as Entra and Cognito do, set `oauth.assume_pkce`.";
    omit_resource():
        "The issuer refuses `resource`. Set `oauth.omit_resource` if you trust the server with a token that other servers may take too.";
    no_issuer() -> SignIn: "the server does not say how to sign in",
        "If it takes a key or a token, put that in `headers`.";
    no_pkce(issuer): "{issuer} does not offer PKCE with S256, so signing in is not safe";
    bad_authorization_endpoint(): "the authorization endpoint is malformed";
    issuer_changed(old_issuer, new_issuer) -> SignIn:
        "the server now signs in through {new_issuer}, but `oauth.client_id` was used with {old_issuer}",
        "Set a client of the new issuer, or use `logout` if the same one holds there.";

    registration_not_offered(issuer): "{issuer} does not let clients register themselves";
    registration_refused(issuer, status, body): "{issuer} refused to register a client ({status}): {body}";
    registration_unusable(issuer): "{issuer} answered a registration with no usable client";
    register_by_hand(): "Register a client with the issuer by hand, and set `oauth.client_id`.";

    cannot_listen(address, reason): "could not listen on {address}: {reason}";
    free_the_port(): "Close the program that has the port, or change `oauth.redirect_uri`.";
    callback_needed(address) -> Invalid: "toolberth cannot listen on {address}",
        "Answer the prompt with the address that the browser came back to.";
    foreign_callback() -> SignIn: "the address that was handed back does not belong to this sign-in",
        "Sign in again, and hand back the whole address that the browser ends at.";
    callback_without_issuer(issuer): "the browser's answer does not name {issuer} as its issuer (`iss`)";
    callback_without_code(): "the browser came back without a code";
    refused(error, description) -> SignIn: "the sign-in was refused: {error} {description}",
        "Sign in again and allow access.";
    cancelled() -> Cancelled: "the sign-in was cancelled";
    timed_out(seconds) -> Timeout: "the sign-in was not finished in time (`login_timeout` is {seconds} s)",
        "Sign in again, also if the browser showed an error.";

    no_token(endpoint, status, error, description): "{endpoint} gave no token ({status}) {error} {description}";
    unusable_token(endpoint): "{endpoint} gave a token that no header can carry";
    not_revoked(status): "the issuer did not revoke a token ({status})";
    sign_in_kept(): "The sign-in is kept. Try again later.";
    sign_in_again(): "Sign in again with `login`.";
    try_later(): "Try again later.";
    check_client(): "Check `oauth.client_id`, `oauth.client_secret` and `oauth.scopes`.";

    handed_token_unusable() -> Invalid: "`access_token` is empty, or no header can carry it";
    handed_bad_address(field) -> Invalid: "the tokens' `{field}` is not an http or https address";
    handed_refresh_without(field) -> Invalid: "`refresh_token` is set without `{field}`",
        "Name the issuer and the client that the tokens came from.";
    handed_other_than_row(field) -> Invalid: "the tokens' `{field}` is not the row's `oauth.{field}`",
        "Change the row, or sign in with `login`.";
    handed_with_client_credentials() -> Invalid: "a row with `oauth.client_credentials` gets its own tokens";
    handed_issuer_unknown(issuer) -> NeedsSignIn: "the token cannot be refreshed: no metadata names {issuer}",
        "Hand the tokens over with their `token_endpoint`, or sign in again with `login`.";
}
