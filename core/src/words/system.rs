//! The messages of `system`.

messages! {
    "system";
    could_not_read(path, reason) -> Settings: "could not read {path}: {reason}";
    could_not_write(path, reason) -> Settings: "could not write {path}: {reason}";
    could_not_create(path, reason) -> Settings: "could not create {path}: {reason}";
    could_not_remove(path, reason) -> Settings: "could not remove {path}: {reason}";
    could_not_lock(path, reason) -> Settings: "could not lock {path}: {reason}";
    could_not_use(path, reason) -> Settings: "could not use {path}: {reason}";
    check_path(): "Check the path, its permissions and the free space. Nothing was changed.";
    file_too_large(path): "{path} is too large";
    not_utf8(origin, line) -> Settings: "{origin}, line {line}: the text is not UTF-8", "Save the file as UTF-8.";
    lock_held(path, limit) -> Settings: "another process has held {path} for {limit}",
        "It may be waiting for the keychain. Try again, or raise `lock_timeout`. Nothing was changed.";
    too_many_open_files(count, limit) -> Limit:
        "{count} local servers are running, and the limit on open files is {limit}",
        "Run fewer at once, or raise the limit with `setrlimit`.";
    forked() -> Closed: "this host was inherited through `fork`", "Open a new host in the child process.";
    http_setup_failed(reason) -> Connect: "could not set up HTTP: {reason}",
        "Check the proxy and certificate settings.";

    // A row's certificates and key.
    certificate_file_unreadable(field, reason) -> Connect: "could not read the file that `{field}` names: {reason}",
        "Give its full path, and check its permissions.";
    certificate_file_too_large(field, limit) -> Connect: "the file that `{field}` names is past {limit} bytes",
        "Name a file that holds only certificates or a key.";
    no_certificate(field) -> Connect: "the file that `{field}` names holds no certificate",
        "It must be PEM or DER. Convert a .p12 or .pfx file with `openssl pkcs12 -nodes`.";
    no_client_key() -> Connect: "no private key was found for `client_cert`",
        "Set `client_key` to the key's PEM text or to its file.";
    client_key_encrypted() -> Connect: "the key for `client_cert` is encrypted",
        "Decrypt it with `openssl pkey`, and set `client_key` to that text, which is kept as a secret.";
    unusable_client_key() -> Connect: "the key for `client_cert` is damaged or of a kind that cannot be used",
        "Set `client_key` to an RSA key of 2048 to 4096 bits, or a P-256, P-384 or Ed25519 key.";
    client_key_does_not_fit() -> Connect: "the key does not belong to the certificate in `client_cert`",
        "Set `client_key` to the key that the certificate was issued for.";

    // TLS handshakes.
    unknown_authority(origin) -> Connect: "the certificate of {origin} is from no authority that is trusted here",
        "Set `ca_file` to the certificate of its authority and of any in between, or to its own if it is self-signed.";
    certificate_for_another_name(origin) -> Connect: "the certificate of {origin} is for another name",
        "Set `url` to a name that the certificate lists as a subject alternative name, or have it issued for this one.";
    certificate_out_of_date(origin) -> Connect: "the certificate of {origin} has expired or is not yet valid",
        "Check this machine's clock. If that is right, the certificate must be renewed.";
    certificate_refused(origin, reason) -> Connect: "the certificate of {origin} was refused: {reason}",
        "If it is from a private authority, set `ca_file` to that authority's certificate.";
    client_certificate_wanted(origin) -> Connect: "{origin} wants a client certificate",
        "Set `client_cert`, and `client_key` unless that file holds the key too.";
    client_certificate_refused(origin) -> Connect: "{origin} refused the client certificate",
        "Check that `client_cert` is in date and from an authority that the server trusts.";
    client_certificate_withheld(origin) -> Connect: "{origin} wants a client certificate, and was not shown the row's",
        "If that is your issuer, set `oauth.issuer` to its address.";
    tls_handshake_refused(origin) -> Connect: "{origin} refused the TLS handshake",
        "It may want a client certificate: set or check `client_cert`. Otherwise it has no cipher in common with us.";
    tls_too_old(origin) -> Connect: "{origin} offers no version of TLS or no cipher that is safe",
        "It needs TLS 1.3, or TLS 1.2 with ECDHE and AES-GCM or ChaCha20.";
    not_tls(origin) -> Connect: "{origin} does not answer in TLS", "Check the port, and whether `url` should be `http:`.";

    // Plain HTTP.
    credentials_in_the_clear(origin) -> Connect:
        "credentials are not sent unencrypted to {origin}, which is outside this machine and any private network",
        "Use an `https:` address, or set `allow_http`.";
    credentials_through_proxy(origin) -> Connect: "credentials are not sent unencrypted through a proxy to {origin}",
        "Use an `https:` address, list the host in `NO_PROXY`, or set `allow_http`.";
}
