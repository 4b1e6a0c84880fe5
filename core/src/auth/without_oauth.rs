//! Stands in for `oauth` in a build without the `sign-in` feature. It sends no token and can get none.

use reqwest::header::HeaderValue;

use super::Setup;
use crate::operation::Waiter;
use crate::{Error, ErrorKind, Result, Tokens, words};

pub(crate) struct Authorizer(Setup);

impl Authorizer {
    pub(crate) fn new(setup: Setup) -> Self {
        Self(setup)
    }

    pub(crate) fn setup(&self) -> &Setup {
        &self.0
    }

    pub(crate) async fn authorization(&self) -> Result<Option<HeaderValue>> {
        Ok(None)
    }

    pub(crate) async fn refused(
        &self,
        _sent: Option<&HeaderValue>,
        status: u16,
        _challenge: Option<&str>,
    ) -> Result<()> {
        let error = self.feature_off().with_kind(ErrorKind::NeedsSignIn).with_code(status.into());
        Err(error.advise(words::auth::turn_feature_on_or_use_key()))
    }

    pub(crate) async fn login(&self, _waiter: &Waiter) -> Result<()> {
        Err(self.feature_off())
    }

    pub(crate) async fn set_tokens(&self, _tokens: Tokens) -> Result<()> {
        Err(self.feature_off())
    }

    pub(crate) async fn logout(&self, _forgotten: impl Future<Output = ()>) -> Result<()> {
        Err(self.feature_off())
    }

    fn feature_off(&self) -> Error {
        words::common::feature_off("sign-in").about(&self.0.name)
    }
}
