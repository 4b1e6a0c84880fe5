//! Where an HTTP request's `Authorization` comes from.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use reqwest::header::HeaderValue;

use crate::Result;
use crate::auth::Authorizer;
use crate::words::connection as words;

/// A managed server's bearer, which the app replaces as it expires.
#[derive(Clone, Default)]
pub(crate) struct Bearer {
    pub(crate) header: Option<HeaderValue>,
    pub(crate) expires: Option<SystemTime>,
}

#[derive(Clone)]
pub(crate) enum Credentials {
    SignIn(Arc<Authorizer>),
    Managed(Arc<Mutex<Bearer>>),
}

impl Credentials {
    pub(super) async fn authorization(&self) -> Result<Option<HeaderValue>> {
        match self {
            Self::SignIn(authorizer) => authorizer.authorization().await,
            Self::Managed(bearer) => match bearer.lock().clone() {
                Bearer { expires: Some(expires), .. } if expires <= SystemTime::now() => {
                    Err(words::bearer_expired().advise(words::hand_over_bearer()))
                }
                Bearer { header, .. } => Ok(header),
            },
        }
    }

    /// `Ok` if there is now something better to send than `sent`.
    pub(super) async fn refused(&self, sent: Option<&HeaderValue>, status: u16, challenge: Option<&str>) -> Result<()> {
        match self {
            Self::SignIn(authorizer) => authorizer.refused(sent, status, challenge).await,
            Self::Managed(bearer) if bearer.lock().header.as_ref() != sent => Ok(()),
            Self::Managed(_) => Err(words::bearer_refused().advise(words::hand_over_bearer())),
        }
    }
}
